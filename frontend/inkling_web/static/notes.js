// The user's notes on a picture: one for each scope.
import { LIMITS, send } from "./api.js";
import { button, form, h } from "./dom.js";
import { FieldDraft } from "./drafts.js";
import { nameOf } from "./format.js";
import { ScopeControl, isSameScope, listCollections } from "./scope.js";
import { guarded, toast } from "./toast.js";

export function createNoteForms(picture) {
  const annotations = picture.annotations.filter(({ source, field }) => source === "user" && field === "note");
  // The API cannot address a note without a scope alone, so all notes are then edited as one.
  const isScoped = annotations.every(({ scope }) => scope.length);
  const notes = [...Map.groupBy(annotations, ({ scope }) => isScoped && JSON.stringify(scope)).values()]
    .map((group) => ({ text: group.map(({ text }) => text).join("\n"), scope: isScoped ? group[0].scope : null }));
  if (!notes.length) notes.push({ text: "", scope: listCollections(picture) });
  return h("div.stack", {}, notes.map((note) => createNoteForm(picture, note, notes.filter((each) => each !== note))));
}

function createNoteForm(picture, note, otherNotes) {
  const { id } = picture;
  const input = h("textarea", { rows: 2, maxlength: LIMITS.textCharacters, "aria-label": "Note" }, note.text);
  const draftKey = otherNotes.length ? `note:${id}:${note.scope}` : `note:${id}`;
  const draft = new FieldDraft(input, draftKey, { label: `Note on ${nameOf(picture)}`, picture: id });
  const scopeControl = note.scope && new ScopeControl(picture, "Who sees it",
    { scope: note.scope, excludedScopes: otherNotes.map(({ scope }) => scope) });
  const hasScopeChanged = () => Boolean(scopeControl) && !isSameScope(scopeControl.scope, note.scope);
  const updateState = () => (unsavedState.hidden = !draft.isDirty);
  const discardDraft = () => {
    draft.discard();
    input.focus();
    updateState();
  };
  const unsavedState = h("span.row", {}, h("small", {}, "Not saved yet"),
    button(null, "Discard", discardDraft, ".quiet"));
  const putNote = (text, scope) => send("PUT", `pictures/${id}/annotations`, { note: text, scope });
  const saveNote = async (text) => {
    const [scope, isMoved] = [scopeControl?.scope, hasScopeChanged()];
    if (isMoved && otherNotes.some((other) => isSameScope(other.scope, scope))) {
      throw new Error("Those readers have a note on this picture already. Edit that one instead.");
    }
    await putNote(text, scope);
    if (isMoved && note.text) await putNote("", note.scope);
    Object.assign(note, { text, scope });
  };
  const save = guarded(async () => {
    await draft.submit(saveNote, { keepText: true });
    updateState();
    toast(note.text.trim() ? "Saved. These words now find this picture." : "The note is deleted.");
  });
  input.addEventListener("input", updateState);
  updateState();
  const element = form(save, input, scopeControl?.element,
    h("div.row", {}, h("button.button", { type: "submit" }, "Save"), unsavedState));
  element.className = "stack";
  return element;
}
