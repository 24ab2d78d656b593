// The state of the page: a query, and what it found. Components change the one and listen for both.
import { DEFAULT_COLLECTION, LIMITS } from "./api.js";
import { Emitter } from "./dom.js";
import { without } from "./drawing.js";
import { Feed } from "./feed.js";
import { complain } from "./toast.js";

/** The first `at` stages are searched for. Those after them were gone back from, and can be returned to. */
export const BLANK = {
  collections: [DEFAULT_COLLECTION], stages: [], at: 0, order: "score", fold: false, view: null, revision: null,
};

const STAGE_LIMIT_MESSAGE = `A search holds at most ${LIMITS.stages} clues. Remove one, or start a new search.`;

class Search extends Emitter {
  query = BLANK;
  feed = null;
  error = null;
  #running = null;
  #waiting = null;

  get chain() {
    return this.query.stages.slice(0, this.query.at);
  }

  get busy() {
    return this.#running !== null;
  }

  /**
   * Emits "query" now and "results" later, each with `how`:
   * - `gesture`: changes in a row that name the same one make one step of the browser's history;
   * - `live`: a drag is under way, which is no step at all;
   * - `restored`: the query comes from the history.
   */
  change(changes, how = {}) {
    const query = { ...this.query, ...changes };
    if (query.stages.length > LIMITS.stages) return complain(new Error(STAGE_LIMIT_MESSAGE));
    this.query = query;
    // A drag waits for the reply in flight, or none would ever be shown. Anything else makes that reply stale.
    if (how.live && this.#running?.live) this.#waiting = how;
    else this.#run(how);
    this.emit("query", how);
  }

  /** A new clue follows the chosen one, which makes a branch if others lay ahead. */
  add(...stages) {
    this.change(this.adding(...stages));
  }

  /** As `add`, for a caller that keeps its input if the chain is full. */
  addOrThrow(...stages) {
    if (this.query.at + stages.length > LIMITS.stages) throw new Error(STAGE_LIMIT_MESSAGE);
    this.add(...stages);
  }

  adding(...stages) {
    return { stages: [...this.chain, ...stages], at: this.query.at + stages.length, view: null, revision: null };
  }

  remove(index) {
    const rest = without(this.query, index);
    if (rest.stages.length) this.change(rest);
    else this.clear();
  }

  edit(index, changes, how) {
    this.change({ stages: this.query.stages.with(index, { ...this.query.stages[index], ...changes }) }, how);
  }

  /** Start again, with these stages if any are given. */
  clear(stages = []) {
    this.change({ ...BLANK, collections: this.query.collections, stages, at: stages.length });
  }

  refresh() {
    this.change({ revision: null }, { gesture: "refresh" });
  }

  /** Fetches the results of the same query again. Emits only "results", with `reloaded`, and adds no history entry. */
  reloadResults() {
    return this.#run({ reloaded: true });
  }

  async #run(how) {
    this.#running?.controller.abort();
    const run = { controller: new AbortController(), live: how.live };
    const { query } = this;
    [this.#running, this.#waiting] = [run, null];
    const outcome = await Feed.open(query, run.controller.signal).then(
      (feed) => ({ feed, error: null }),
      (error) => ({ feed: null, error }),
    );
    if (this.#running !== run) return;
    Object.assign(this, outcome);
    if (this.feed) query.revision = this.feed.revision;
    this.#running = null;
    if (this.#waiting) this.#run(this.#waiting);
    this.emit("results", how);
  }
}

export const search = new Search();
