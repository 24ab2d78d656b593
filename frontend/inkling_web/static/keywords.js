// One picture's keywords: its own, those on a clip of it, and those that are only suggested.
import { get, send } from "./api.js";
import { button, fill, form, h, tool } from "./dom.js";
import { FieldDraft } from "./drafts.js";
import { count, nameOf } from "./format.js";
import { popover, closePopover } from "./popover.js";
import { ScopeControl, describeScope } from "./scope.js";
import { search } from "./search.js";
import { guarded, toast } from "./toast.js";

export const editKeywords = (pictures, changes) => send("POST", "keywords/edit", { pictures, ...changes });

/** A field for new keywords, which completes those in use. `add` gets them as the API takes them, or throws. */
function keywordField(add, { box, draftKey, draftContext }) {
  const known = h("datalist", { id: `keywords-${Math.random().toString(36).slice(2)}` });
  const complete = async () => {
    const wanted = { collection: search.query.collections, containing: input.value, limit: 8 };
    const reply = await get("keywords", wanted).catch(() => null);
    if (wanted.containing !== input.value) return;
    fill(known, reply?.keywords.map(({ text }) => h("option", { value: text })));
  };
  const input = h("input", {
    list: known.id, required: true, maxlength: 2000, "aria-label": "New keywords", placeholder: "Separated by commas",
    oninput: complete,
  });
  const draft = new FieldDraft(input, draftKey, draftContext);
  const parseKeywords = (value) => value.split(",").filter((text) => text.trim()).map((text) => ({ text, box }));
  const submit = guarded(() => draft.submit((value) => add(parseKeywords(value))));
  return form(submit, input, known, h("button.button", { type: "submit" }, "Add"));
}

/** A button that puts keywords on some pictures, or on a clip of one. `target` gives {pictures, box}. */
export function keywordButton(label, target, changed) {
  const anchor = button("tag", label, () => {
    const { pictures, box } = target();
    const panel = popover(anchor, label, keywordField(async (add) => {
      await editKeywords(pictures, { add });
      closePopover();
      toast(box ? "Added. The keyword now also finds things like this part."
        : `Added to ${count(pictures.length, "picture")}.`);
      changed?.();
    }, { box, draftKey: box ? `clip-keywords:${pictures[0]}` : "selection-keywords" }));
    panel?.querySelector("input").focus();
  });
  return anchor;
}

export function keywordList(picture) {
  const { id } = picture;
  const chips = h("ul.chips");
  const applyChanges = async (changes) => {
    await editKeywords([id], changes);
    await load();
  };
  const edit = guarded(applyChanges);
  const kept = ({ text, source, box, scope }) => h("li.chip", {},
    h("button", {
      title: (box ? "Search with this clip" : "Search for this keyword")
        + (scope.length ? `. ${describeScope(scope)} see it.` : ""),
      onclick: () => search.add(box ? { mode: "example", image: { id }, box } : { mode: "text", text }),
    }, box ? `${text} (clip)` : text),
    source === "user" &&
      tool("close", `Remove ${text}`, () => edit({ remove: [{ text, box }], scope: scope.length ? scope : null })));
  const suggested = ({ text, weight, source }) => h("li.chip.suggested",
    { title: source === "edit" ? "Its part was not found after the picture was edited" : `Suggested by ${source}` },
    h("span", {}, `${text}? `, h("small", {}, source === "edit" ? "part not found" : `${Math.round(weight * 100)}%`)),
    tool("check", `Confirm ${text}`, () => edit({ add: [{ text }] })),
    tool("close", `Dismiss ${text}`, () => edit({ dismiss: [text] })));
  async function load() {
    const reply = await get(`pictures/${id}/keywords`, { collection: search.query.collections }).catch((error) =>
      error);
    fill(chips, reply instanceof Error ? h("li.hint", {}, reply.message)
      : [reply.keywords.map(kept), reply.suggestions.map(suggested)]);
  }
  load();
  const draftContext = { label: `Keywords for ${nameOf(picture)}`, picture: id };
  const scopeControl = new ScopeControl(picture, "Who sees what you add");
  const addKeywords = (add) => applyChanges({ add, scope: scopeControl.scope });
  return h("div.stack.keywords", {}, chips, keywordField(addKeywords, { draftKey: `keywords:${id}`, draftContext }),
    scopeControl.element);
}
