// A stage's panel: its clue, how it joins the earlier ones, and under "Advanced" its mode, method and options.
import { LIMITS, imageUrl } from "./api.js";
import { button, field, fill, form, h, select } from "./dom.js";
import { FieldDraft } from "./drafts.js";
import { idOf } from "./drawing.js";
import { capital } from "./format.js";
import { inPlainWords, modes } from "./modes.js";
import { PartPicker } from "./parts.js";
import { closePopover, popover } from "./popover.js";
import { search } from "./search.js";
import { COMBINE, describe } from "./stages.js";
import { guarded } from "./toast.js";
import { chooseFile, upload } from "./uploads.js";

export function editStage(anchor, index, pad) {
  const current = () => search.query.stages[index];
  const edit = (changes) => search.edit(index, changes);
  const advanced = h("div.stack");
  const showAdvanced = () => {
    const focused = advanced.contains(document.activeElement) && document.activeElement.name;
    fill(advanced, methodControls(current, edit, showAdvanced));
    if (focused) advanced.querySelector(`[name="${focused}"]`)?.focus();
  };
  showAdvanced();
  popover(anchor, current().text ? inPlainWords(current().mode).name : describe(current()).title,
    clueControls(current(), edit, pad),
    index > 0 && combineControls(current(), edit),
    current().mode !== "filter" &&
      h("details", { open: current().method === "tunnel" }, h("summary", {}, "Advanced"), advanced));
}

function clueControls(stage, edit, pad) {
  const closing = (work) => () => {
    closePopover();
    work();
  };
  if (idOf(stage)) return button("pen", "Edit the drawing", closing(() => pad.edit(stage)));
  if (stage.text) {
    const input = h("input", {
      value: stage.text, required: true, pattern: ".*\\S.*", maxlength: LIMITS.textCharacters, "aria-label": "Words",
    });
    const draft = new FieldDraft(input, `stage:${stage.mode}:${stage.text}`);
    const update = closing(() => draft.submit((text) => edit({ text: text.trim() })));
    return form(update, input, h("button.button", { type: "submit" }, "Update"));
  }
  if (stage.examples?.length) return h("p.hint", {}, "Mark more pictures, or change their marks, and search again.");
  if (!stage.image) return null;
  const replace = guarded(async (file) => edit({ image: await upload(file, stage.mode, stage.method), box: null }));
  const use = (box) => closing(() => edit({ box }))();
  const picker = new PartPicker(stage.image, use, stage.box);
  const hint = h("p.hint", {}, "Drag a box around a part.");
  picker.outline(stage.mode).then((found) => found && (hint.textContent = `Click a ${stage.mode}, or drag a box.`));
  return [
    h("div.preview", {}, h("img", { src: imageUrl(stage.image), alt: "The clue’s picture", draggable: "false" }),
      picker.element),
    hint,
    h("div.row", {},
      button("part", "Use this part", () => use(picker.box)),
      stage.box && button(null, "Use the whole picture", () => use(null)),
      button("picture", "Replace", closing(() => chooseFile(replace)))),
  ];
}

function combineControls({ combine = "sum", keep: kept }, edit) {
  const keep = h("input", {
    type: "number", min: 1, max: 2 ** 31 - 1, value: kept, placeholder: "The good matches",
    onchange: () => keep.reportValidity() && edit({ keep: keep.valueAsNumber || null }),
  });
  const keeping = field("How many to keep", keep);
  keeping.hidden = combine !== "whitelist";
  const choice = ([value, { name, hint }]) => {
    const onchange = () => {
      [keeping.hidden, keep.value] = [value !== "whitelist", ""];
      edit({ combine: value, keep: null });
    };
    return h("label.choice", {}, h("input", { type: "radio", name: "combine", checked: value === combine, onchange }),
      h("span", {}, h("strong", {}, name), " ", h("small", {}, hint)));
  };
  return [h("fieldset", {}, h("legend", {}, "With the earlier clues"), Object.entries(COMBINE).map(choice)), keeping];
}

function methodControls(current, edit, redraw) {
  const stage = current();
  const mode = modes.named(stage.mode);
  if (!mode?.methods.length) return h("p.hint", {}, "This mode is not available at the moment.");
  const choose = (changes) => {
    edit({ options: {}, ...changes });
    redraw();
  };
  const given = ["text", "image", "base", "examples"].filter((input) => stage[input] && stage[input].length !== 0);
  const alike = modes.taking(...given).filter(({ methods }) => methods.length);
  const method = mode.methods.find(({ name }) => name === (stage.method ?? mode.default)) ?? mode.methods[0];
  const methods = mode.methods.map(({ name, enabled }) => [
    name, name + (name === mode.default ? " (default)" : "") + (enabled ? "" : " (off)"),
  ]);
  const option = ([name, schema]) => optionControl(name, schema, stage.options?.[name], (value) => {
    edit({ options: { ...current().options, [name]: value } }); // undefined is left out of the request
  });
  return [
    alike.length > 1 && field("Mode", select(alike.map(({ name }) => [name, name]), mode.name,
      (name) => choose({ mode: name, method: null }), { name: "mode" }), mode.summary),
    field("Method", select(methods, method.name, (name) => choose({ method: name }), { name: "method" }),
      method.summary),
    Object.entries(method.options.properties ?? {}).map(option),
  ];
}

/** A control for one property of a JSON Schema. Emptying it gives undefined, which means the default. */
function optionControl(name, property, value, set) {
  const schema = { ...property.anyOf?.find(({ type }) => type !== "null"), ...property };
  const label = capital(name.replaceAll("_", " "));
  const shown = value ?? schema.default;
  if (schema.enum) {
    const choices = schema.enum.map((each) => [String(each), String(each)]);
    const choose = (text) => set(schema.enum.find((each) => String(each) === text));
    if (schema.default == null) choices.unshift(["", "Default"]);
    return field(label, select(choices, String(shown ?? ""), choose), schema.description);
  }
  if (schema.type === "boolean") {
    const box = h("input", { type: "checkbox", checked: shown, onchange: () => set(box.checked) });
    return h("label.choice", {}, box, h("span", {}, h("strong", {}, label), " ", h("small", {}, schema.description)));
  }
  const numeric = schema.type === "integer" || schema.type === "number";
  const limits = numeric && {
    type: "number",
    step: schema.type === "integer" ? 1 : "any",
    min: schema.minimum ?? schema.exclusiveMinimum,
    max: schema.maximum ?? schema.exclusiveMaximum,
  };
  const read = () => (input.value === "" ? undefined : numeric ? input.valueAsNumber : input.value);
  const input = h("input", { value: shown, ...limits, onchange: () => input.reportValidity() && set(read()) });
  return field(label, input, schema.description);
}
