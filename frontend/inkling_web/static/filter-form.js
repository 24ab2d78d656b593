// A form for the usual conditions of a filter, which it writes as a user would type them.
import { field, form, h, select } from "./dom.js";
import { FieldDraft } from "./drafts.js";
import { guarded } from "./toast.js";

const quoted = (value) => (/[\s():"|]|^[-!]/.test(value) ? `"${value.replaceAll('"', '""')}"` : value);

export function filterForm(done) {
  const choice = (...values) => select([["", "Any"], ...values], "", () => {});
  const [from, to] = [h("input", { type: "date" }), h("input", { type: "date" })];
  const inputs = {
    folder: field("Folder", h("input")),
    keyword: field("Keyword", h("input")),
    camera: field("Camera", h("input")),
    rating: field("Rating", choice(...[1, 2, 3, 4, 5].map((stars) => [`${stars}+`, `${stars} or more`]))),
    orientation: field("Format",
      choice(...["landscape", "portrait", "square", "panorama"].map((name) => [name, name]))),
    size: field("Size", choice(["<1", "Below 1 MP"], ...[2, 8, 20].map((size) => [`${size}+`, `${size} MP or more`]))),
  };
  const more = h("input", { placeholder: "near:48.86,2.29,5km -keyword:cat" });
  const controls = [["from", from], ["to", to], ["more", more],
    ...Object.entries(inputs).map(([name, label]) => [name, label.lastChild])];
  const drafts = controls.map(([name, control]) => new FieldDraft(control, `filter:${name}`));
  const submit = guarded(() => {
    const given = Object.entries(inputs).map(([name, label]) => [name, label.control.value.trim()]);
    const days = (from.value || to.value) && `date:${from.value}..${to.value}`;
    const text = [days, ...given.map(([name, value]) => value && `${name}:${quoted(value)}`), more.value.trim()];
    if (text.some(Boolean)) done(text.filter(Boolean).join(" "));
    for (const draft of drafts) draft.discard();
  });
  const element = form(submit, field("From", from), field("To", to), Object.values(inputs),
    field("Other conditions", more, "Imported columns work too, and so do OR and a minus."),
    h("button.button.primary", { type: "submit" }, "Filter"));
  element.className = "conditions";
  return element;
}
