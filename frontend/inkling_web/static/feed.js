// A list of pictures of known length, any page of which is fetched when it is wanted.
import { get, send } from "./api.js";
import { findMissingIds } from "./presence.js";

export const PAGE = 120;
const PAGES_AT_ONCE = 8; // within the API's limit for one reply

export class Feed {
  #fetch;
  #pages = new Map();
  #pending = new Map();

  /** The results of a query, or the library if it has no clues. */
  static async open({ collections: collection, stages, at, order, fold, revision }, signal) {
    const chain = stages.slice(0, at);
    const fetch = async (offset, limit, aborted) => {
      const page = { order, fold, revision, offset, limit };
      if (at) return send("POST", "search", { collection, stages: chain, ...page }, aborted);
      const { total, pictures } = await get("pictures", { collection, offset, limit }, aborted);
      return { total, hits: pictures };
    };
    const first = await fetch(0, PAGE, signal);
    revision = first.revision;
    return new Feed(fetch, first, chain);
  }

  constructor(fetch, { total, hits, good = 0, stages = [], notes = [], revision = null, newer = 0 }, chain) {
    Object.assign(this, { total, good, summaries: stages, notes, revision, newer, chain });
    this.#fetch = fetch;
    this.#pages.set(0, hits);
  }

  get loading() {
    return this.#pending.size;
  }

  has(page) {
    return this.#pages.has(page);
  }

  at(index) {
    return this.#pages.get(Math.floor(index / PAGE))?.[index % PAGE];
  }

  /** Among the pages fetched so far; -1 if it is not there. */
  indexOf(id) {
    for (const [page, pictures] of this.#pages) {
      const place = pictures.findIndex((picture) => picture.id === id);
      if (place >= 0) return page * PAGE + place;
    }
    return -1;
  }

  async load(page, pages = 1) {
    if (this.has(page)) return;
    if (!this.#pending.has(page)) {
      const keep = ({ hits }) => {
        for (let n = 0; n < pages; n++) {
          if (!this.has(page + n)) this.#pages.set(page + n, hits.slice(n * PAGE, (n + 1) * PAGE));
        }
      };
      const fetched = this.#fetch(page * PAGE, pages * PAGE).then(keep);
      this.#pending.set(page, fetched.finally(() => this.#pending.delete(page)));
    }
    await this.#pending.get(page);
  }

  async slice(start, end) {
    const last = Math.floor((end - 1) / PAGE);
    for (let page = Math.floor(start / PAGE); page <= last; page++) {
      await this.load(page, Math.min(PAGES_AT_ONCE, last - page + 1));
    }
    return Array.from({ length: end - start }, (_, n) => this.at(start + n)).filter(Boolean);
  }

  /**
   * Updates `newer`, and returns how many of this list's pictures have left `collections` since it was fetched.
   * `librarySizeDecrease` bounds that count for unloaded pages, since `total` also falls if a filter passes fewer.
   */
  async checkForChanges(collections, librarySizeDecrease) {
    const loadedIds = [...new Set([...this.#pages.values()].flat().map(({ id }) => id))];
    const { newer, total } = await this.#fetch(0, 0);
    const missingCount = (await findMissingIds(loadedIds, collections)).length;
    this.newer = newer ?? Math.max(total + missingCount - this.total, 0);
    return Math.max(missingCount, Math.min(this.total - total, librarySizeDecrease));
  }
}
