// The justified grid. Only the tiles near the screen exist, and only the pages near the screen are fetched.
// Each page is laid out as a block of its own, so that one that arrives late moves nothing within the others.
import { ARROWS, clamp, h, hasModifier } from "./dom.js";
import { PAGE } from "./feed.js";
import { justify } from "./justify.js";
import { Tile } from "./tile.js";
import { complain } from "./toast.js";

const ASPECTS = { least: 0.45, usual: 1.35, most: 3.5 };
const SIZES = { few: 1.75, good: 1.25, rest: 0.8 }; // of rows, against those of the library
const DIVIDER_HEIGHT = 68;
const BEYOND_THE_SCREEN = 600;
const FETCHES_AT_ONCE = 2;
const RETRY_MS = 5000;
const MARGIN = 12;

const covered = () => Math.max(document.querySelector("#top").getBoundingClientRect().bottom, 0);

export class Grid {
  #list = h("div", { role: "list", onkeydown: (event) => this.#key(event) });
  #divider = h("div.divider", { hidden: true }, h("h3", {}, "Less likely"), h("p", {}, "The rest, closest first"));
  element = h("div.grid", {}, this.#list, this.#divider);
  #actions;
  #feed = null;
  #blocks = [];
  #tiles = new Map();
  #asked = new Set();
  #width = 0;
  #active = 0;
  #retryAt = 0;

  constructor(actions) {
    this.#actions = actions;
    addEventListener("scroll", () => this.#render(), { passive: true });
    addEventListener("resize", () => this.#render());
    // The layout changes the grid's height, which an observer must not do in its own turn.
    new ResizeObserver(() => requestAnimationFrame(() => this.element.clientWidth !== this.#width && this.#layOut()))
      .observe(this.element);
    this.#list.addEventListener("focusin", ({ target }) => {
      this.#active = [...this.#tiles.values()].find((tile) => tile.element.contains(target)).index;
      this.update();
    });
  }

  show(feed, { keepPosition = false } = {}) {
    const { total = 0, good = 0 } = feed ?? {};
    [this.#feed, this.#blocks, this.#active] = [feed, [], keepPosition ? clamp(this.#active, 0, total - 1) : 0];
    for (let start = 0, end; start < total; start = end) {
      const page = Math.floor(start / PAGE);
      end = Math.min((page + 1) * PAGE, start < good ? good : total);
      this.#blocks.push({ start, end, page, good: start < good, ragged: end === good || end === total });
    }
    const focused = this.#list.contains(document.activeElement);
    this.#layOut();
    if (focused && total && !(keepPosition && this.#list.contains(document.activeElement))) this.focus(this.#active);
  }

  get firstInSight() {
    const below = ({ element }) => element.getBoundingClientRect().top >= covered();
    return (scrollY && [...this.#tiles.values()].find(below)?.index) || 0;
  }

  update() {
    for (const tile of this.#tiles.values()) tile.update(tile.index === this.#active);
  }

  /** Scroll to a picture: as little as will do, or until it is at the top. Gives its tile. */
  async reveal(index, atTop) {
    const feed = this.#feed;
    index = clamp(index, 0, feed.total - 1);
    await feed.slice(index, index + 1).catch(complain);
    if (feed !== this.#feed) return null;
    this.#active = index;
    this.#layOut();
    const box = this.#boxOf(index);
    if (!box) return null;
    const top = this.element.getBoundingClientRect().top + box.y;
    const least = atTop ? Infinity : Math.max(top + box.height + MARGIN - innerHeight, 0);
    scrollBy(0, Math.min(top - covered() - MARGIN, least));
    this.#render();
    return [...this.#tiles.values()].find((tile) => tile.index === index);
  }

  async focus(index) {
    (await this.reveal(index))?.focus();
  }

  #layOut() {
    const width = (this.#width = this.element.clientWidth);
    const seen = -this.element.getBoundingClientRect().top;
    const visible = this.#blocks.filter(({ top, height }) => top + height > seen && top < seen + innerHeight);
    const anchor = seen > 0 && (visible.find((block) => block.boxes) ?? visible[0]);
    const fraction = anchor && (seen - anchor.top) / anchor.height;

    const gap = width < 600 ? 3 : 6;
    const usual = clamp(70 + width / 11, 105, 240);
    let top = 0;
    this.#divider.hidden = true;
    for (const block of width ? this.#blocks : []) {
      const { good } = this.#feed;
      const target = usual * (block.good ? (good < 3 ? SIZES.few : SIZES.good) : good ? SIZES.rest : 1);
      if (good && block.start === good) {
        Object.assign(this.#divider, { hidden: false }).style.top = `${top}px`;
        top += DIVIDER_HEIGHT;
      }
      const length = block.end - block.start;
      if (!this.#feed.has(block.page)) {
        block.height = Math.ceil((length * (ASPECTS.usual * target + gap)) / width) * (target + gap);
      } else if (block.width !== width) {
        const pictures = Array.from({ length }, (_, n) => this.#feed.at(block.start + n)).filter(Boolean);
        const aspects = pictures.map((each) => clamp(each.width / each.height, ASPECTS.least, ASPECTS.most));
        Object.assign(block, justify(aspects, { width, target, gap, ragged: block.ragged }), { width });
      }
      block.top = top;
      top += block.height;
    }
    this.element.style.height = `${top}px`;
    const shift = anchor ? anchor.top + fraction * anchor.height - seen : 0;
    if (Math.abs(shift) >= 1) scrollBy(0, seen + shift + this.element.getBoundingClientRect().top);
    this.#render();
  }

  #boxOf(index) {
    const block = this.#blocks.find(({ start, end }) => start <= index && index < end);
    const box = block?.boxes?.[index - block.start];
    return box && { ...box, y: block.top + box.y };
  }

  #render() {
    const from = -this.element.getBoundingClientRect().top - BEYOND_THE_SCREEN;
    const to = from + innerHeight + 2 * BEYOND_THE_SCREEN;
    const wanted = new Set(this.#boxOf(this.#active) ? [this.#active] : []); // the focus must not fall off the page
    for (const block of this.#blocks) {
      if (!(block.top + block.height > from - innerHeight && block.top < to + innerHeight)) continue;
      if (!block.boxes) this.#fetch(block.page);
      block.boxes?.forEach(({ y, height }, n) => {
        if (block.top + y + height > from && block.top + y < to) wanted.add(block.start + n);
      });
    }
    // Tiles are kept by picture, so that a new ranking moves them rather than loading them again.
    const tiles = new Map();
    for (const index of [...wanted].sort((a, b) => a - b)) {
      const picture = this.#feed.at(index);
      const key = tiles.has(picture.id) ? index : picture.id; // the library's pages overlap while it grows
      const tile = this.#tiles.get(key) ?? new Tile(picture, this.#actions);
      tile.place(this.#feed, index, this.#boxOf(index));
      tile.update(index === this.#active);
      tiles.set(key, tile);
    }
    for (const [key, tile] of this.#tiles) if (!tiles.has(key)) tile.remove();
    this.#tiles = tiles;
    let next = this.#list.firstChild;
    for (const { element } of tiles.values()) {
      if (element === next) next = next.nextSibling;
      else this.#list[element.isConnected && this.#list.moveBefore ? "moveBefore" : "insertBefore"](element, next);
    }
  }

  async #fetch(page) {
    const feed = this.#feed;
    if (feed.loading >= FETCHES_AT_ONCE || Date.now() < this.#retryAt || this.#asked.has(page)) return;
    this.#asked.add(page);
    try {
      await feed.load(page);
    } catch (error) {
      this.#retryAt = Date.now() + RETRY_MS;
      complain(error);
    }
    this.#asked.delete(page);
    this.#layOut();
  }

  #key(event) {
    if (hasModifier(event)) return;
    const [across, down] = ARROWS[event.key] ?? [];
    const ends = { Home: 0, End: this.#feed.total - 1 };
    const index = across ? this.#active + across : down ? this.#neighbour(down) : ends[event.key];
    if (index === undefined) return;
    event.preventDefault();
    this.focus(index);
  }

  /** The tile in the next row up (-1) or down (1) that is most nearly in line with the active one. */
  #neighbour(direction) {
    const here = this.#boxOf(this.#active);
    const distance = (box) => Math.abs(box.x + box.width / 2 - here.x - here.width / 2);
    let nearest = null;
    for (let index = this.#active + direction; ; index += direction) {
      const box = this.#boxOf(index);
      if (!box) return nearest?.index ?? (index >= 0 && index < this.#feed.total ? index : this.#active);
      if (box.y === here.y) continue;
      if (nearest && box.y !== nearest.box.y) return nearest.index;
      if (!nearest || distance(box) < distance(nearest.box)) nearest = { index, box };
    }
  }
}
