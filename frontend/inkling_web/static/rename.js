// Renaming or removing something that many pictures share: a person's name, a keyword.
import { send } from "./api.js";
import { button, field, fill, form, h, icon, tool } from "./dom.js";
import { FieldDraft } from "./drafts.js";
import { count } from "./format.js";
import { closePopover, popover } from "./popover.js";
import { guarded, toast } from "./toast.js";

/** Shows `message` with a button that posts the id `undo` to `${path}/undo`, which restores `oldName`. */
export function offerUndo(message, { path, undo, oldName, reloadView }) {
  const undoRename = guarded(async () => {
    const { kept } = await send("POST", `${path}/undo`, { undo });
    toast(`“${oldName}” is restored${kept ? `, except on ${count(kept, "picture")} changed since` : ""}.`);
    reloadView();
  });
  toast(message, undo && { label: "Undo", run: undoRename });
}

/** `getMergeWarning` takes the new name, and returns a warning if renaming would merge with it, otherwise null. */
export function renameButton(name, { kind, getMergeWarning, rename, remove, done }) {
  const finish = (work) => guarded(async () => {
    await work();
    closePopover();
    done();
  });
  const anchor = tool("pen", `Rename or remove ${name}`, () => {
    const warningArea = h("div.stack", { role: "alert", hidden: true });
    const input = h("input", {
      value: name, required: true, maxlength: 200, autofocus: true, oninput: () => (warningArea.hidden = true),
    });
    const draft = new FieldDraft(input, `rename:${kind}:${name}`);
    const applyRename = finish(() => draft.submit(rename));
    const submitName = guarded(async () => {
      const newName = input.value;
      const warning = await getMergeWarning(newName);
      if (newName !== input.value) return;
      if (!warning) return applyRename();
      fill(warningArea, h("p.note", {}, icon("alert"), warning), button(null, "Merge them", applyRename));
      warningArea.hidden = false;
    });
    const sure = Object.assign(button("trash", "Yes, take it off every picture", finish(remove)), { hidden: true });
    const ask = button("trash", "Remove", () => {
      sure.hidden = false;
      sure.focus();
      ask.hidden = true;
    });
    popover(anchor, name,
      form(submitName, field("New name", input), h("button.button", { type: "submit" }, "Rename")),
      warningArea, ask, sure);
  }, { "aria-haspopup": "dialog" });
  return anchor;
}
