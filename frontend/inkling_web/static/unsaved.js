// The list of text that was typed about pictures and not saved, including pictures that have left the library.
import { button, fill, h, tool } from "./dom.js";
import { textDrafts } from "./drafts.js";
import { closePopover, popover } from "./popover.js";
import { toast } from "./toast.js";

const listUnsaved = () => textDrafts.listEntries().filter(([, draft]) => draft?.label);

export function createUnsavedButton(actions) {
  const list = h("ul.unsaved");
  const showList = () => popover(anchor, "Unsaved text",
    h("p.hint", {}, "It stays in this browser until you save or discard it."), list);
  const anchor = tool("pen", "Unsaved text", showList, { "aria-haspopup": "dialog" });
  const createRow = ([key, draft]) => {
    const openPicture = () => {
      closePopover();
      actions.show(draft.picture);
    };
    const discardDraft = () => {
      if (list.children.length === 1) closePopover();
      else list.parentElement.focus();
      textDrafts.delete(key);
      toast("Discarded.", { label: "Undo", run: () => textDrafts.set(key, draft) });
    };
    return h("li", {}, h("div.words", {}, h("small", {}, draft.label), h("p", {}, draft.text || "(emptied)")),
      draft.picture && button(null, "Open", openPicture, ".quiet"),
      tool("trash", `Discard: ${draft.label}`, discardDraft));
  };
  const updateList = () => {
    const entries = listUnsaved();
    anchor.hidden = !entries.length;
    fill(list, entries.map(createRow));
  };
  anchor.classList.add("flagged");
  textDrafts.on("change", updateList);
  updateList();
  return anchor;
}
