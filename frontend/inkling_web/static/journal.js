// Keeps each search in the browser's history and in a session on the server, so that Back and a copied address work.
// Stored stages are never edited: a change is a new branch, and an address means the same for as long as it lasts.
import { DEFAULT_COLLECTION, LIMITS, get, queryString, send } from "./api.js";
import { Emitter } from "./dom.js";
import { tabDrafts } from "./drafts.js";
import { BLANK, search } from "./search.js";
import { describe } from "./stages.js";
import { complain } from "./toast.js";
import { understand } from "./words.js";

const ORDERS = ["score", "newest", "oldest"];
const QUERY_DRAFT_KEY = "query";

const getNormalizedAddress = () => new URLSearchParams(location.search).toString();

export function pathTo(session, id) {
  const nodes = new Map(session.nodes.map((node) => [node.id, node]));
  const path = [];
  for (let node = nodes.get(id); node; node = nodes.get(node.parent)) path.unshift(node);
  return path;
}

class Journal extends Emitter {
  /** The history's current entry: {query, gesture, session, path}. `path` is set once the stages are stored. */
  entry = { query: BLANK };
  #entries = new Map();
  #storing = Promise.resolve();
  #turn = 0;

  start() {
    history.scrollRestoration = "manual";
    search.on("query", (how) => !how.restored && !how.live && this.#record(how));
    search.on("results", (how) => !how.live && search.feed && this.#store());
    addEventListener("popstate", () => this.#restore());
    const draft = tabDrafts.get(QUERY_DRAFT_KEY);
    this.on("change", () => this.#updateQueryDraft());
    return this.#restore(draft?.address === getNormalizedAddress() ? draft.query : null);
  }

  /** Until a session holds the query, the address does not lead to it, so a reload would lose its latest clue. */
  #updateQueryDraft() {
    const { query, path } = this.entry;
    if (query.at && !path) tabDrafts.set(QUERY_DRAFT_KEY, { address: getNormalizedAddress(), query });
    else tabDrafts.delete(QUERY_DRAFT_KEY);
  }

  get stored() {
    return !search.query.at || (this.entry.query === search.query && Boolean(this.entry.path));
  }

  get picture() {
    return new URLSearchParams(location.search).get("picture");
  }

  async link() {
    await this.#storing;
    return location.href;
  }

  openSaved(id) {
    history.pushState(null, "", `/?${queryString({ session: id })}`);
    return this.#restore();
  }

  /** The viewer is one step of the history, however many pictures it goes through. */
  view(picture) {
    const state = { ...history.state, viewer: history.state?.viewer || !this.picture };
    history[this.picture ? "replaceState" : "pushState"](state, "", this.#address(picture));
  }

  leaveViewer() {
    if (history.state?.viewer) return history.back();
    history.replaceState(history.state, "", this.#address(null));
    this.emit("moved");
  }

  #record({ gesture }) {
    const { query } = search;
    const last = this.entry;
    const same = gesture === "refresh" || (gesture && gesture === last.gesture);
    const idle = !query.stages.length && !last.query.stages.length && query.view === last.query.view;
    const continues = query.stages.length && String(query.collections) === String(last.query.collections);
    this.#enter({ query, gesture, session: continues ? last.session : null }, same || idle || this.picture, null);
    this.emit("moved");
  }

  #enter(entry, replace, picture) {
    const key = `${performance.timeOrigin}:${++this.#turn}`;
    this.#entries.set(key, (this.entry = entry));
    history[replace ? "replaceState" : "pushState"]({ key }, "", this.#address(picture));
    this.#announce();
  }

  #announce() {
    const { query: { stages, at }, session } = this.entry;
    const clues = session?.name ?? stages.slice(0, at).map((stage) => describe(stage).title).join(" + ");
    document.title = clues ? `${clues} · Inkling` : "Inkling";
    this.emit("change");
  }

  #address(picture) {
    const { query: { collections, at, order, fold, view }, session, path } = this.entry;
    let values = { collection: String(collections) === DEFAULT_COLLECTION ? null : collections };
    if (at && path) {
      const ahead = at < path.length ? path.at(-1).id : null;
      values = { session: session.id, stage: path[at - 1].id, ahead, order: order === "score" ? null : order };
    } else if (at) {
      values = { ...Object.fromEntries(new URLSearchParams(location.search)), ...values }; // until it is stored
    }
    return `/?${queryString({ ...values, fold: fold || null, view, picture })}`.replace(/\?$/, "");
  }

  #store() {
    const { entry } = this;
    const store = async () => {
      const { collections, stages, at, revision } = entry.query;
      if (entry !== this.entry || entry.path || !at) return;
      // A saved search stays as it was saved, so changes to one go into a session of their own.
      if (!entry.session || entry.session.name || entry.session.nodes.length + stages.length > LIMITS.sessionStages) {
        entry.session = await send("POST", "sessions", { collection: collections });
      }
      entry.session = await send("POST", `sessions/${entry.session.id}/stages`, { stages, revision });
      entry.path = pathTo(entry.session, entry.session.current);
      if (entry !== this.entry) return;
      history.replaceState(history.state, "", this.#address(this.picture));
      this.#announce();
    };
    this.#storing = this.#storing.then(store).catch(({ message }) => {
      complain(new Error(`The address of this search could not be kept. ${message}`));
    });
  }

  async #restore(draftQuery) {
    const turn = ++this.#turn;
    const known = this.#entries.get(history.state?.key);
    if (known) {
      known.gesture = null;
      this.entry = known;
      if (known.path) history.replaceState(history.state, "", this.#address(this.picture));
    } else if (draftQuery) {
      this.#enter({ query: draftQuery }, true, this.picture);
    } else {
      const entry = await read(new URLSearchParams(location.search)).catch((error) => {
        const gone = "That search is no longer kept, so here is the library. Saved searches never expire.";
        complain(error.status === 404 ? new Error(gone) : error);
        this.emit("unreadable", new URLSearchParams(location.search).get("q") ?? "");
        return { query: { ...BLANK } };
      });
      if (turn !== this.#turn) return;
      this.#enter(entry, true, this.picture);
    }
    if (this.entry.query !== search.query) {
      search.change(this.entry.query, { restored: true });
      this.entry.query = search.query;
    }
    this.#announce();
    this.emit("moved");
  }
}

async function read(address) {
  const order = ORDERS.find((each) => each === address.get("order")) ?? "score";
  const shown = { order, fold: address.has("fold"), view: address.get("view") };
  if (!address.has("session")) {
    const text = address.get("q")?.trim();
    const collections = address.has("collection") ? address.getAll("collection") : BLANK.collections;
    const stages = text ? (await understand(text, collections)).stages : [];
    return { query: { ...BLANK, collections, stages, at: stages.length, ...shown } };
  }
  let session = await get(`sessions/${encodeURIComponent(address.get("session"))}`);
  if (!session.mine) session = await send("POST", `sessions/${session.id}/copy`);
  // The query below does not depend on this write, which fails on a full disk.
  if (session.name) session = await send("POST", `sessions/${session.id}/refresh`).catch(() => session);
  const chosen = Number(address.get("stage") ?? session.current);
  const path = pathTo(session, Number(address.get("ahead") ?? chosen));
  const at = path.findIndex((node) => node.id === chosen) + 1;
  if (!at) throw Object.assign(new Error(), { status: 404 });
  const stages = path.map((node) => node.stage);
  // An address that names a stage also holds its own order and folding.
  if (!address.has("stage")) {
    Object.assign(shown, { order: address.has("order") ? order : session.order, fold: shown.fold || session.fold });
  }
  const revision = session.name ? null : path.at(-1).revision;
  const query = { collections: session.collection, stages, at, ...shown, revision };
  return { query, session, path };
}

export const journal = new Journal();
