// What was found: a heading that says how good it is, notes, and the grid; or why there is nothing to show.
import { adviceRow } from "./advice.js";
import { button, fill, h, icon, select } from "./dom.js";
import { count } from "./format.js";
import { Grid } from "./grid.js";
import { journal } from "./journal.js";
import { marks, marksBar } from "./marks.js";
import { createAttachBar, createOrphanNotice } from "./orphans.js";
import { search } from "./search.js";
import { selection, selectionBar } from "./selection.js";
import { collectionChooser, describeUnindexedFiles, progressBanner, status } from "./status.js";
import { toast } from "./toast.js";
import { viewArea, viewTabs } from "./views.js";

const ORDERS = [["score", "Best first"], ["newest", "Newest first"], ["oldest", "Oldest first"]];

export function mountResults(element, actions) {
  const grid = new Grid(actions);
  const [title, subtitle, notes, blank] = [h("h2"), h("p"), h("div"), h("div")];
  const newer = button("refresh", "", () => search.refresh(), ".accent");
  const order = select(ORDERS, "score", (value) => search.change({ order: value }), {
    "aria-label": "Order of the good matches",
  });
  const fold = button(null, "Fold duplicates", () => search.change({ fold: !search.query.fold }), ".quiet");
  const choose = button(null, "Select", () => selection.start(), ".quiet");
  const heading = h("div.heading", { hidden: true }, h("div.summary", { role: "status" }, title, subtitle),
    h("div.row", {}, newer, fold, choose, order, viewTabs()));
  fill(element, progressBanner(), heading, createOrphanNotice(), notes, adviceRow(), blank, viewArea(actions),
    grid.element, h("div.bars", {}, createAttachBar(), marksBar(), selectionBar()));
  element.ariaBusy = true;
  /** The history's entry that is on show, and the library's counts when it came and when it was last checked. */
  let shown = {};
  const leftAt = new WeakMap();

  function describe() {
    const { feed, error } = search;
    const isEmpty = feed?.total === 0 && search.query.view !== "orphans";
    heading.hidden = !feed || isEmpty;
    const kind = error ?? (isEmpty && `${feed.chain.length} ${status.indexing} ${status.summary}`);
    if (kind !== blank.kind) fill(blank, error ? failure(error) : kind && emptiness());
    blank.kind = kind;
    fill(notes, feed?.notes.map((note) => h("p.note", {}, icon("info"), note)));
    if (!feed) return;
    [title, subtitle].forEach((part, n) => {
      const text = summary(feed, search.query.view)[n];
      if (part.textContent !== text) part.textContent = text; // or a screen reader would say it again
    });
    const { view, at } = search.query;
    Object.assign(order, { hidden: feed.good < 2 || Boolean(view), value: search.query.order });
    Object.assign(fold, { hidden: !at || Boolean(view), ariaPressed: search.query.fold });
    choose.hidden = Boolean(view);
    // A picture is listed before every mode can judge it, and the notes say so.
    const furtherOn = feed.notes.length > 0 && shown.counts && shown.counts !== status.counts;
    newer.hidden = !feed.newer && !furtherOn;
    newer.lastChild.textContent = `${feed.newer ? count(feed.newer, "new picture") : "More are indexed"}: refresh`;
  }

  search.on("query", () => {
    element.ariaBusy = true;
    if (shown.entry) leftAt.set(shown.entry, grid.firstInSight);
  });
  search.on("results", (how) => {
    element.ariaBusy = search.busy;
    // If the first poll is still to come, it must check: the library may change before it.
    shown = { entry: journal.entry, revision: status.revision };
    if (status.summary) Object.assign(shown, { counts: status.counts, librarySize: status.pictureCount });
    describe();
    if (how.reloaded) return grid.show(search.query.view ? null : search.feed, { keepPosition: true });
    scrollTo(0, 0);
    grid.show(search.query.view ? null : search.feed);
    const place = how.restored && search.feed && !search.query.view && leftAt.get(journal.entry);
    if (place) grid.reveal(place, true);
  });
  selection.on("change", () => {
    element.classList.toggle("selecting", selection.active);
    grid.update();
  });
  marks.on("change", () => grid.update());
  status.on("change", describe);
  status.on("polled", async () => {
    const { feed, busy } = search;
    if (!feed || busy || shown.isChecking) return;
    const checked = shown;
    checked.counts ??= status.counts;
    checked.librarySize ??= status.pictureCount;
    if (checked.revision === status.revision) return;
    Object.assign(checked, { revision: status.revision, isChecking: true });
    const missingCount = await feed.checkForChanges(search.query.collections, checked.librarySize - status.pictureCount)
      .catch(() => (checked.revision = null));
    checked.isChecking = false;
    if (feed !== search.feed || search.busy) return;
    if (missingCount) {
      toast(`${count(missingCount, "picture has", "pictures have")} been deleted or replaced.`);
      return search.reloadResults();
    }
    // The library follows the indexer for as long as nobody is looking further into it.
    const idle = !scrollY && !element.contains(document.activeElement) && !journal.picture && !selection.active
      && !search.query.view;
    if (feed.newer && (!feed.total || (!feed.chain.length && idle))) search.refresh();
    else describe();
  });
  return grid;
}

function summary({ chain, total, good }, view) {
  if (!chain.length) return ["Library", `${count(total, "picture")}${view ? "" : ", newest first"}`];
  if (chain.every(({ muted, weight }) => muted || weight === 0)) {
    return ["No clue is in use", "Unmute one, or give it some weight."];
  }
  if (chain.every(({ mode, muted }) => mode === "filter" || muted)) return [count(total, "picture"), "newest first"];
  if (!good) return ["Nothing stands out", "Closest first. Another clue may help."];
  return [count(good, "good match", "good matches"), `among ${count(total, "picture")}`];
}

const blankState = (symbol, title, ...content) =>
  h("div.blank", {}, h("span.emblem", {}, icon(symbol)), h("h2", {}, title), content);

function failure(error) {
  const refused = error.status < 500 && search.query.at > 0;
  const state = blankState("alert", search.query.at ? "That search did not work" : "The library could not be shown",
    h("p", {}, error.message),
    refused && h("p", {}, "Change or remove the clue above, or go back a step."),
    h("div.row", {}, refused ? button("undo", "Go back", () => history.back(), ".primary")
      : button("refresh", "Try again", () => search.change({}, { gesture: "refresh" }), ".primary")));
  return Object.assign(state, { role: "alert" });
}

function emptiness() {
  if (search.chain.some(({ mode, muted }) => mode === "filter" && !muted) && status.pictureCount) {
    return blankState("filter", "No picture passes the filter", h("p", {}, "Change or remove it above."));
  }
  if (status.indexing) {
    return blankState("library", "Reading your folders", h("p", {}, "Pictures appear here as soon as they are read."));
  }
  const folders = status.chosen.flatMap(({ roots }) => roots.map(({ path }) => path));
  return blankState("picture", "No pictures yet",
    folders.length > 0 && h("p", {}, `No picture could be read in ${folders.join(", ")}.`),
    describeUnindexedFiles() && h("p", {}, describeUnindexedFiles()),
    h("p", {}, "Start Inkling with a folder of pictures. Your files stay where they are, and are never changed."),
    h("code", {}, "inkling serve ~/Pictures"),
    h("p", {}, "Or try it on a few sample pictures first."),
    h("code", {}, "inkling serve --samples"),
    collectionChooser());
}
