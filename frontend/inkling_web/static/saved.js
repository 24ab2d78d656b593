// Saved searches: sessions with a name. Each is brought up to date with the library when it is opened.
import { get, send } from "./api.js";
import { field, fill, form, h, icon, tool } from "./dom.js";
import { FieldDraft } from "./drafts.js";
import { journal } from "./journal.js";
import { closePopover, popover } from "./popover.js";
import { search } from "./search.js";
import { describe } from "./stages.js";
import { guarded, toast } from "./toast.js";

const NAME_CHARACTERS = 200;

const rename = (id, name) => send("PATCH", `sessions/${id}`, { name });

export function showSave(anchor) {
  const value = search.chain.map((stage) => describe(stage).title).join(" + ").slice(0, NAME_CHARACTERS);
  const input = h("input", { value, required: true, pattern: ".*\\S.*", maxlength: NAME_CHARACTERS, autofocus: true });
  const draft = new FieldDraft(input, `search-name:${value}`);
  const saveSearch = async (text) => {
    const [name, stages, { collections, order, fold }] = [text.trim(), search.chain, search.query];
    closePopover();
    const { id } = await send("POST", "sessions", { collection: collections });
    await send("POST", `sessions/${id}/stages`, { stages });
    await send("PATCH", `sessions/${id}`, { name, order, fold });
    toast(`Saved as “${name}”`);
  };
  const save = guarded(() => draft.submit(saveSearch));
  popover(anchor, "Save this search",
    form(save, field("Name", input), h("button.button.primary", { type: "submit" }, "Save")),
    h("p.hint", {}, "Whenever you open it, it also searches the pictures added since."));
  input.select();
}

export function savedButton() {
  const anchor = tool("saved", "Saved searches", guarded(show), { "aria-haspopup": "dialog" });
  async function show() {
    const list = h("ul.menu");
    const panel = popover(anchor, "Saved searches", list);
    if (!panel) return;
    const row = ({ id, name }) => {
      const open = () => {
        closePopover();
        journal.openSaved(id);
      };
      const forget = guarded(async () => {
        await rename(id, null);
        panel.focus();
        await load();
        toast(`Removed “${name}”`, { label: "Undo", run: guarded(() => rename(id, name)) });
      });
      return h("li", {}, h("button.item", { onclick: open }, icon("search"), h("span", {}, name)),
        tool("trash", `Remove ${name}`, forget));
    };
    const load = async () => {
      const { sessions } = await get("sessions");
      const none = h("li.hint", {}, "None yet. Search for something, then choose Save beside your clues.");
      fill(list, sessions.length ? sessions.map(row) : none);
    };
    await load();
  }
  return anchor;
}
