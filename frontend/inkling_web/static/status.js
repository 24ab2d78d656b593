// The state of the library: its collections, the indexer's progress, and the files that were skipped.
import { get } from "./api.js";
import { Emitter, button, field, fill, h, icon, pathText, select, tool } from "./dom.js";
import { faceSwitch } from "./faces.js";
import { count, formatList, fullPath, number, sentence } from "./format.js";
import { inPlainWords, modes } from "./modes.js";
import { closePopover, popover } from "./popover.js";
import { search } from "./search.js";
import { guarded } from "./toast.js";
import { createUserDataControls } from "./user-data.js";

const POLL_MS = { indexing: 1500, idle: 6000 };
const POLL_TIMEOUT_MS = 30_000;
const SKIPPED_AT_ONCE = 100;

/** Emits "polled" after each successful poll, and before that "change" if anything is different. */
class Status extends Emitter {
  collections = [];
  jobs = [];
  models = [];
  revision = null;
  summary = "";
  /** Why the last poll failed. `collections` and `jobs` then hold the last state that the server reported. */
  failure = null;
  #timer = null;
  #isPolling = false;

  get chosen() {
    return this.collections.filter(({ name }) => search.query.collections.includes(name));
  }

  get chosenJobs() {
    return this.jobs.filter(({ collection }) => search.query.collections.includes(collection));
  }

  get running() {
    return this.chosenJobs.filter(({ state }) => state !== "done" && state !== "failed");
  }

  get indexing() {
    return this.running.length > 0;
  }

  /** Changes whenever there is more, or less, to search. */
  get counts() {
    return JSON.stringify(this.chosen.map(({ pictures, searchable }) => [pictures, searchable]));
  }

  get pictureCount() {
    return this.sum(({ pictures }) => pictures);
  }

  sum(read) {
    return this.chosen.reduce((total, collection) => total + (read(collection) ?? 0), 0);
  }

  startPolling() {
    for (const name of ["visibilitychange", "focus"]) addEventListener(name, () => this.poll());
    this.poll();
  }

  async poll() {
    if (this.#isPolling) return;
    clearTimeout(this.#timer);
    this.#isPolling = true;
    if (!document.hidden) await this.#fetchState();
    this.#isPolling = false;
    this.#timer = setTimeout(() => this.poll(), this.indexing ? POLL_MS.indexing : POLL_MS.idle);
  }

  async #fetchState() {
    const signal = AbortSignal.timeout(POLL_TIMEOUT_MS);
    const [state, work] = await Promise.allSettled([get("status", null, signal), get("jobs", null, signal)]);
    this.collections = state.value?.collections ?? this.collections;
    this.models = state.value?.models ?? this.models;
    this.revision = state.value?.revision ?? this.revision;
    this.jobs = work.value?.jobs ?? this.jobs;
    // A deployment may run without an indexer, which is a failure only if a job was in progress.
    this.failure = (state.reason ?? (this.indexing ? work.reason : null))?.message ?? null;
    const previousSummary = this.summary;
    this.summary = JSON.stringify([this.collections, this.jobs, this.models, this.failure, search.query.collections]);
    if (this.summary !== previousSummary) this.emit("change");
    if (state.value) this.emit("polled");
  }
}

export const status = new Status();

/** Returns how many pictures a job has yet to add, at most. Its other files are in the library already. */
const countIncomingFiles = ({ total, done, existing, added }) =>
  Math.max(Math.min(total - done, total - existing - added), 0);

const createProgressItem = (name, label, value, max) =>
  h("li", {}, h("span", {}, name), h("small", {}, `${number(value)} of ${number(max)}`),
    h("progress", { value, max: max || 1, "aria-label": label }));

function progressByMode() {
  const incomingCount = status.running.reduce((sum, job) => sum + countIncomingFiles(job), 0);
  const max = status.pictureCount + incomingCount;
  const names = new Set(status.chosen.flatMap(({ searchable }) => Object.keys(searchable)));
  return [...names].map((mode) => {
    const value = status.sum(({ searchable }) => searchable[mode]);
    const { name } = inPlainWords(mode);
    return createProgressItem(name, `Searchable by ${name}`, value, max);
  });
}

const isLatePhase = () => status.indexing && status.running.every((job) => job.late);

/** Returns the banner's [title, text], or undefined if there is nothing to report. */
function describeProgress() {
  if (status.failure) {
    return [status.indexing ? "Indexing was interrupted" : "No connection",
      `${status.failure}${status.indexing ? " These are the last known counts." : ""}`];
  }
  if (status.indexing) {
    const isListing = !status.running.some(({ state }) => state === "indexing");
    return [isListing ? "Looking for pictures" : isLatePhase() ? "Reading the text in pictures" : "Indexing",
      "You can search already."];
  }
  const failedJob = status.chosenJobs.find(({ error }) => error);
  if (failedJob) return ["Indexing has stopped", `${sentence(failedJob.error)} Start Inkling again to resume.`];
  const model = findPendingModel();
  if (model?.error) return [`The change to ${model.name} has stopped`, sentence(model.error)];
  return model && [`Indexing again with ${model.name}`, "Searches use the current model until it is done."];
}

const findPendingModel = () => status.models.find(({ state, error }) => state === "pending" || error);

function createProgressItems() {
  if (isLatePhase()) {
    const lateCount = status.running.reduce((sum, job) => sum + job.late, 0);
    return h("li", {}, h("small", {}, `${count(lateCount, "picture")} to go`));
  }
  const model = !status.indexing && findPendingModel();
  if (!model) return progressByMode();
  const indexedCount = status.sum(({ name }) => model.indexed[name]);
  return createProgressItem("New model", "Indexed with the new model", indexedCount, status.pictureCount);
}

/** Shown above the pictures while they are being indexed, if indexing has failed, and if the server is unreachable. */
export function progressBanner() {
  const [title, text, bars] = [h("strong"), h("small"), h("ul.progress")];
  const skipped = button("alert", "", () => showLibrary(skipped, true), ".quiet");
  const element = h("div.banner", { hidden: true }, h("div.words", {}, title, text), bars, skipped);
  status.on("change", () => {
    const description = describeProgress();
    element.hidden = !description;
    if (!description) return;
    [title.textContent, text.textContent] = description;
    element.classList.toggle("interrupted", Boolean(status.failure));
    fill(bars, createProgressItems());
    bars.hidden = Boolean(status.failure) && !status.indexing;
    const skippedCount = status.sum((collection) => collection.skipped);
    skipped.hidden = !skippedCount || Boolean(status.failure);
    skipped.lastChild.textContent = `${count(skippedCount, "file")} skipped`;
  });
  return element;
}

export function libraryButton() {
  const anchor = tool("library", "Library", () => showLibrary(anchor), { "aria-haspopup": "dialog" });
  status.on("change", () => {
    const missed = status.sum(({ skipped }) => skipped);
    anchor.ariaLabel = anchor.title = missed ? `Library, ${count(missed, "file")} skipped` : "Library";
    const isOffline = ({ online, offline_directories: directories }) => !online || directories.length > 0;
    anchor.classList.toggle("flagged", missed > 0 || status.chosen.some(({ roots }) => roots.some(isOffline)));
  });
  return anchor;
}

/** Returns a sentence about the videos and PDFs, which are counted but not read; null if there are none. */
export function describeUnindexedFiles() {
  const counts = [[status.sum(({ videos }) => videos), "video"], [status.sum(({ pdfs }) => pdfs), "PDF"]];
  const parts = counts.filter(([total]) => total).map(([total, noun]) => count(total, noun));
  return parts.length ? `${formatList(parts)} cannot be searched: Inkling reads only pictures.` : null;
}

function showLibrary(anchor, openSkipped) {
  const missed = status.sum(({ skipped }) => skipped);
  const folder = ({ path, online, offline_directories: offlineDirectories }) =>
    h("li", {}, icon("library"),
      h("div.words", {}, pathText(path), !online && h("small", {}, "Offline, but searchable"),
        offlineDirectories.map((name) => h("small", {}, `${name}: offline, but searchable`))));
  const limited = modes.all.filter(({ unavailable }) => unavailable);
  const notes = new Set([...limited.map((mode) => mode.unavailable), ...status.chosenJobs.flatMap((job) => job.notes)]);
  popover(anchor, "Library",
    collectionChooser(),
    h("ul.folders", {}, status.chosen.flatMap(({ roots }) => roots.map(folder))),
    h("h3", {}, "Searchable by"),
    h("ul.progress", {}, progressByMode()),
    faceSwitch(),
    [...notes, describeUnindexedFiles()].filter(Boolean).map((note) => h("p.note", {}, icon("info"), sentence(note))),
    createUserDataControls(),
    missed > 0 && skippedFiles(missed, openSkipped));
}

export function collectionChooser() {
  const { collections } = search.query;
  const offered = status.collections.filter(({ name, pictures, roots }) =>
    pictures || roots.length || collections.includes(name));
  const names = offered.map(({ name }) => name);
  if (names.length < 2) return null;
  const choices = offered.map(({ name, pictures }) => [name, `${name} (${number(pictures)})`]);
  const choose = (name) => {
    closePopover();
    search.change({ collections: name ? [name] : names, revision: null });
    status.emit("change");
  };
  return field("Collection",
    select([...choices, ["", "All collections"]], collections.length > 1 ? "" : collections[0], choose));
}

function skippedFiles(total, open) {
  const list = h("ul.skipped");
  const load = guarded(async () => {
    more.hidden = true;
    const page = { collection: search.query.collections, offset: list.children.length, limit: SKIPPED_AT_ONCE };
    const reply = await get("skipped", page);
    list.append(...reply.files.map((file) =>
      h("li", {}, pathText(file.path, { title: fullPath(file) }), h("small", {}, sentence(file.cause)))));
    more.hidden = list.children.length >= reply.total;
  });
  const more = button(null, "Show more", load);
  load();
  return h("details", { open }, h("summary", {}, `${count(total, "file")} skipped`), list, more);
}
