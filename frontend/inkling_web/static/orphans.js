// Typed data whose picture has left the library: its count, its list, and attaching it to another picture.
import { addExpectedUser, get, queryString, send } from "./api.js";
import { Emitter, button, fill, h, icon, pathText, tool } from "./dom.js";
import { tabDrafts } from "./drafts.js";
import { capital, count, fullPath } from "./format.js";
import { paged } from "./pages.js";
import { closePopover, popover } from "./popover.js";
import { search } from "./search.js";
import { status } from "./status.js";
import { guarded, toast } from "./toast.js";

const PAGE_SIZE = 30;
const DRAFT_KEY = "orphan";

const getFileName = ({ path }) => path.split("/").at(-1) || "an unknown file";
const buildOrphanPath = ({ id, collection }, part = "") => `orphans/${id}${part}?${queryString({ collection })}`;
const createThumbnail = (orphan) =>
  h("img", { src: addExpectedUser(`/api/${buildOrphanPath(orphan, "/thumbnail")}`), alt: "", loading: "lazy" });

class Orphans extends Emitter {
  total = 0;
  /** The orphan for which the user is choosing a picture. */
  selected = tabDrafts.get(DRAFT_KEY);
  #countedState = null;

  constructor() {
    super();
    // During indexing a successor may still be found, so the count is not final.
    const updateIfIdle = () => status.summary && !status.indexing && this.#updateTotal();
    status.on("polled", updateIfIdle);
    search.on("results", updateIfIdle);
  }

  select(orphan) {
    tabDrafts.set(DRAFT_KEY, (this.selected = orphan));
    this.emit("change");
  }

  async attachSelected(picture) {
    const { id, collection } = this.selected;
    await send("POST", `orphans/${id}/attach`, { collection, picture: picture.id });
    toast(`Attached what was typed about ${getFileName(this.selected)}.`);
    this.select(null);
    status.poll();
  }

  async #updateTotal() {
    const { collections } = search.query;
    const state = JSON.stringify([collections, status.revision]);
    if (state === this.#countedState) return;
    this.#countedState = state;
    const reply = await get("orphans", { collection: collections, limit: 0 }).catch(() => (this.#countedState = null));
    this.total = reply?.total ?? this.total;
    this.emit("change");
  }
}

export const orphans = new Orphans();

export function createOrphanNotice() {
  const text = h("span");
  const showList = () => search.change({ stages: [], at: 0, view: "orphans", revision: null });
  const element = h("p.note.notice", { hidden: true }, icon("alert"), text, button(null, "Review", showList, ".quiet"));
  const updateNotice = () => {
    element.hidden = !orphans.total || Boolean(search.query.at || search.query.view || orphans.selected);
    text.textContent = `${count(orphans.total, "picture has", "pictures have")} left the library with notes, `
      + "keywords or names. Those are kept.";
  };
  orphans.on("change", updateNotice);
  search.on("query", updateNotice);
  return element;
}

export function createAttachBar() {
  const element = h("div.selection.attaching", { role: "group", "aria-label": "Attach" });
  const updateBar = () => {
    const { selected } = orphans;
    element.hidden = !selected;
    if (element.dataset.id === (selected?.id ?? "")) return;
    element.dataset.id = selected?.id ?? "";
    fill(element, selected && [tool("close", "Cancel attaching", () => orphans.select(null)), createThumbnail(selected),
      h("strong", {}, `Open the picture that replaces ${getFileName(selected)}`)]);
  };
  orphans.on("change", updateBar);
  updateBar();
  return element;
}

function describeAnnotation({ source, field, text, weight }) {
  const label = source === "face" ? "Name" : capital(field);
  return [h("dt", {}, label), h("dd", {}, weight < 0 ? `Not ${text}` : text)];
}

export async function createOrphansView({ signal, again }) {
  const createRow = (orphan) => {
    const fileName = getFileName(orphan);
    const startAttaching = () => {
      orphans.select(orphan);
      search.change({ view: null });
    };
    const deleteOrphan = guarded(async () => {
      await send("DELETE", buildOrphanPath(orphan));
      closePopover();
      if (orphans.selected?.id === orphan.id) orphans.select(null);
      status.poll();
      again();
    });
    const confirmDeletion = (event) => popover(event.currentTarget, "Delete for good?",
      h("p", {}, `This deletes all that was typed about ${fileName}, and cannot be undone.`),
      button("trash", "Delete", deleteOrphan));
    return h("li", {}, h("span.cover", {}, createThumbnail(orphan)),
      h("div.stack", {}, pathText(orphan.path || fileName, { title: fullPath(orphan) }),
        h("dl", {}, orphan.annotations.map(describeAnnotation)),
        h("div.row", {}, button("link", "Attach to a picture", startAttaching),
          tool("trash", `Delete what was typed about ${fileName}`, confirmDeletion, { "aria-haspopup": "dialog" }))));
  };
  let total = 0;
  const list = await paged("ul.orphans", async (offset) => {
    const reply = await get("orphans", { collection: search.query.collections, offset, limit: PAGE_SIZE }, signal);
    ({ total } = reply);
    return { total, items: reply.orphans.map(createRow) };
  });
  return [h("p.lead", {}, total ? "These pictures have left the library. What was typed about them is kept until you "
    + "attach it to another picture or delete it." : "Every note, keyword and name has its picture."), list];
}
