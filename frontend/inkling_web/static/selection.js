// The chosen pictures, which stay chosen from one search to the next, and the bar that exports them.
import { addExpectedUser } from "./api.js";
import { Emitter, button, h, tool } from "./dom.js";
import { count, number } from "./format.js";
import { keywordButton } from "./keywords.js";
import { findMissingIds } from "./presence.js";
import { search } from "./search.js";
import { status } from "./status.js";
import { guarded } from "./toast.js";

class Selection extends Emitter {
  ids = new Set();
  /** Whether a click selects rather than opens. */
  active = false;
  /** How many selected pictures have left the library, and were removed from `ids`. */
  missingCount = 0;
  #last = null;

  has(id) {
    return this.ids.has(id);
  }

  start() {
    this.active = true;
    this.emit("change");
  }

  clear() {
    [this.ids, this.active, this.missingCount, this.#last] = [new Set(), false, 0, null];
    this.emit("change");
  }

  async removeMissing() {
    const { ids } = this;
    const collections = status.collections.length ? status.collections.map(({ name }) => name)
      : search.query.collections;
    const missingIds = await findMissingIds([...ids], collections);
    if (ids !== this.ids) return;
    this.missingCount += missingIds.filter((id) => ids.delete(id)).length;
    this.emit("change");
  }

  /** With `range`, select everything from the picture that was toggled last. */
  toggle(feed, index, range) {
    const last = this.#last;
    this.#last = { feed, index };
    if (range && last?.feed === feed) {
      return this.add(feed, Math.min(index, last.index), Math.max(index, last.index) + 1);
    }
    const { id } = feed.at(index);
    if (!this.ids.delete(id)) this.ids.add(id);
    return this.ids.size ? this.start() : this.clear();
  }

  add = guarded(async (feed, start, end) => {
    const { ids } = this;
    for (const { id } of await feed.slice(start, end)) ids.add(id);
    if (ids === this.ids) this.start();
  });
}

export const selection = new Selection();

export function selectionBar() {
  const counted = h("strong", { role: "status" });
  const ids = h("input", { type: "hidden", name: "ids" });
  const all = button(null, "", async () => {
    all.lastChild.textContent = "Selecting…";
    await selection.add(search.feed, 0, search.feed.good || search.feed.total);
    update();
  }, ".quiet");
  const exports = [["paths", "Paths"], ["csv", "CSV"], ["zip", "Zip"]].map(([kind, label]) =>
    Object.assign(button("download", label), { type: "submit", formAction: addExpectedUser(`/export/${kind}`) }));
  const tag = keywordButton("Keyword", () => ({ pictures: [...selection.ids] }));
  // A plain form, so that the browser streams the download to disk.
  const onsubmit = guarded(async (event) => {
    event.preventDefault();
    element.action = event.submitter.formAction;
    await selection.removeMissing();
    ids.value = [...selection.ids].join(" ");
    if (ids.value) element.submit();
  });
  const missingNote = h("small.missing", { role: "status" });
  const element = h("form.selection", { method: "post", "aria-label": "Selection", hidden: true, onsubmit },
    tool("close", "Clear the selection", () => selection.clear()), counted, all, h("div.row", {}, tag, exports), ids,
    missingNote);

  function update() {
    element.hidden = !selection.active;
    counted.textContent = `${number(selection.ids.size)} selected`;
    const { missingCount } = selection;
    missingNote.textContent = missingCount
      ? `Left out: ${count(missingCount, "selected picture")} that ${missingCount === 1 ? "is" : "are"} no longer `
        + "in the library." : "";
    all.hidden = !search.feed?.total;
    all.lastChild.textContent = search.feed?.good ? "Select good matches" : "Select all";
    for (const each of [tag, ...exports]) each.disabled = !selection.ids.size;
  }
  selection.on("change", update);
  search.on("results", update);
  let [checkedRevision, isChecking] = [null, false];
  status.on("polled", async () => {
    if (isChecking || checkedRevision === status.revision) return;
    [checkedRevision, isChecking] = [status.revision, true];
    await selection.removeMissing().catch(() => (checkedRevision = null));
    isChecking = false;
  });
  addEventListener("keydown", (event) => {
    if (event.key === "Escape" && !event.target.closest?.("dialog, #pad, input")) selection.clear();
  });
  return element;
}
