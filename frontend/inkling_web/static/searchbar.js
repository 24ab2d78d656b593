// The ways to give a clue: words, the sketch pad, a picture that is chosen, dropped or pasted, and any other mode.
import { LIMITS } from "./api.js";
import { button, field, fill, form, h, hasModifier, icon, isTyping, select, tool } from "./dom.js";
import { FieldDraft } from "./drafts.js";
import { faceSwitch } from "./faces.js";
import { filterForm } from "./filter-form.js";
import { journal } from "./journal.js";
import { microphoneButton } from "./microphone.js";
import { modes } from "./modes.js";
import { outlinesOf } from "./parts.js";
import { closePopover, popover } from "./popover.js";
import { search } from "./search.js";
import { guarded, toast } from "./toast.js";
import { chooseFile, upload } from "./uploads.js";
import { say } from "./words.js";

const addFile = guarded(async (file, { mode, method } = { mode: "example" }) => {
  const image = await upload(file, mode, method);
  search.add({ mode, method, image });
  if (mode === "region" || (mode === "face" && (await outlinesOf(mode, image)).length > 1)) {
    document.querySelector("#trail li:last-child .card [aria-haspopup]").click(); // to choose the part that is meant
  }
});

export function mountSearchbar(element, pad) {
  const input = element.elements.q;
  const earlyText = input.value === input.defaultValue ? "" : input.value; // typed before this module had loaded
  input.value = "";
  const draft = new FieldDraft(input, "search");
  input.value = earlyText || input.value;
  draft.store();
  const restoreText = (text) => {
    input.value = `${text} ${input.value}`.trim();
    draft.store();
  };
  journal.on("unreadable", restoreText);
  /** Returns true if `text` was accepted. Until then the stored draft still holds it. */
  const submitText = guarded(async (text) => {
    if (matchMedia("(pointer: coarse)").matches) input.blur(); // or the keyboard would cover the results
    try {
      await say(text);
    } catch (error) {
      restoreText(text); // to be corrected
      throw error;
    }
    draft.store();
    return true;
  });
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    const text = input.value.trim();
    input.value = "";
    if (text) submitText(text);
    else input.focus();
  });
  // By default, Escape empties an input of type "search".
  input.addEventListener("keydown", (event) => event.key === "Escape" && event.preventDefault());
  const microphone = microphoneButton(async (text) => {
    if (await submitText(text)) toast(`Heard: “${text}”`);
  });
  const narrow = matchMedia("(max-width: 480px)");
  const prompt = () => {
    const prompts = narrow.matches ? ["Describe it", "Add a clue"] : ["What do you remember?", "Add another clue"];
    input.placeholder = prompts[search.query.at ? 1 : 0];
  };
  search.on("query", prompt);
  narrow.addEventListener("change", prompt);

  const starters = {
    edge: button("pen", "Draw", () => pad.open("pen"), ".quiet"),
    color: button("brush", "Paint", () => pad.open("brush"), ".quiet"),
    example: button("picture", "Picture", () => chooseFile(addFile), ".quiet"),
  };
  starters.example.title = "Choose a picture, or drop or paste one anywhere";
  const more = tool("plus", "Other kinds of clue", () => otherClue(more, pad), { "aria-haspopup": "dialog" });
  fill(element.querySelector("#starters"), microphone, Object.values(starters), more).classList.add("compact");
  more.disabled = !modes.all.length; // its dialog lists the modes
  modes.on("change", () => {
    more.disabled = false;
    for (const [mode, starter] of Object.entries(starters)) starter.hidden = !modes.named(mode);
  });

  addEventListener("keydown", (event) => {
    if (event.key !== "/" || isTyping(event) || hasModifier(event)) return;
    event.preventDefault();
    input.focus();
  });
  acceptFiles(pad);
}

function acceptFiles(pad) {
  const veil = h("div.veil", { hidden: true }, h("p", {}, icon("picture"), "Drop a picture to find others like it"));
  document.body.append(veil);
  const take = (event, [file]) => {
    if (!file) return;
    event.preventDefault();
    if (pad.element.contains(event.target)) pad.underlayFile(file);
    else addFile(file);
  };
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    veil.hidden = pad.element.contains(event.target);
  });
  addEventListener("dragleave", (event) => (veil.hidden ||= !event.relatedTarget));
  addEventListener("drop", (event) => {
    veil.hidden = true;
    take(event, event.dataTransfer.files);
  });
  addEventListener("paste", (event) => take(event, event.clipboardData.files));
}

function otherClue(anchor, pad) {
  const inputs = h("div.stack");
  const kinds = modes.kinds("text", "image");
  const show = (chosen) => {
    const kind = kinds.find(({ name }) => name === chosen);
    const mode = modes.named(kind.mode);
    const words = h("input", { required: true, pattern: ".*\\S.*", maxlength: LIMITS.textCharacters });
    const closing = (work) => (...values) => {
      closePopover();
      work(...values);
    };
    const addWords = closing((text) => search.addOrThrow({ mode: kind.mode, text }));
    const draft = new FieldDraft(words, `clue:${kind.name}`);
    const submitWords = guarded(() => draft.submit((text) => addWords(text.trim())));
    if (kind.mode === "filter") return fill(inputs, filterForm(addWords));
    if (!modes.isOn(kind.mode)) return fill(inputs, faceSwitch());
    fill(inputs,
      h("p.hint", {}, kind.summary),
      mode.unavailable && h("p.note", {}, `Limited for now: ${mode.unavailable}`),
      mode.inputs.includes("text") && !kind.method && form(submitWords,
        field("In words", words), h("button.button.primary", { type: "submit" }, "Add")),
      mode.inputs.includes("image") && h("div.row", {},
        button("picture", "Choose a picture", closing(() => chooseFile((file) => addFile(file, kind)))),
        pad.draws(kind) && button("pen", "Draw it", closing(() => pad.openFor(kind)))));
  };
  const first = (kinds.find(({ mode }) => mode === "color") ?? kinds[0])?.name;
  if (first) show(first);
  popover(anchor, "Add a clue", field("Kind of clue", select(kinds.map(({ name }) => [name, name]), first, show)),
    inputs);
}
