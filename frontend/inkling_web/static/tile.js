// One picture in the grid.
import { pictureUrl } from "./api.js";
import { boxesOn } from "./boxes.js";
import { fill, h, hasModifier, icon, tool } from "./dom.js";
import { formatTakenDate, nameOf } from "./format.js";
import { marks } from "./marks.js";
import { popover } from "./popover.js";
import { search } from "./search.js";
import { selection } from "./selection.js";
import { why } from "./why.js";

export class Tile {
  #feed = null;
  #state = "";
  #thumbs = [];
  #extras = h("div.extras");

  constructor(picture, actions) {
    this.actions = actions;
    this.image = h("img", {
      src: pictureUrl(picture.id, "thumbnail"), alt: "", draggable: "false", decoding: "async",
      onload: () => this.image.classList.add("loaded"),
    });
    const choose = (event) => selection.toggle(this.#feed, this.index, event.shiftKey);
    this.opener = h("button.open", {
      onclick: (event) => (selection.active || event.shiftKey || event.ctrlKey || event.metaKey
        ? choose(event) : actions.view(this.index)),
      onkeydown: (event) => {
        const key = !hasModifier(event) && event.key.toLowerCase();
        if (key === "x") choose(event);
        if (key === "y" || key === "n") marks.thumb(picture.id, key === "y" ? 1 : -1);
      },
    });
    this.checkbox = h("button.check", { role: "checkbox", onclick: choose }, icon("check"));
    // Most tiles are scrolled past, so their buttons are made only when they are reached.
    const equip = () => this.#extras.firstChild || this.#equip();
    this.element = h("div.tile", { role: "listitem", "data-id": picture.id, onpointerenter: equip, onfocusin: equip },
      this.opener, this.checkbox, this.#extras);
  }

  place(feed, index, { x, y, width, height }) {
    const { style } = this.element;
    Object.assign(style, { translate: `${x}px ${y}px`, width: `${width}px`, height: `${height}px` });
    if (feed === this.#feed && index === this.index) return;
    [this.#feed, this.index, this.picture] = [feed, index, feed.at(index)];
    const { taken } = this.picture;
    const good = index < feed.good;
    const name = nameOf(this.picture);
    const dated = good && search.query.order !== "score"
      && h("span.badge", {}, taken ? formatTakenDate(this.picture) : "No date");
    fill(this.opener, this.image, boxesOn(this.picture), dated,
      this.picture.copies?.length > 0 &&
        h("span.badge.copies", { title: "Duplicates" }, `+${this.picture.copies.length}`));
    this.opener.ariaLabel = good ? `${name}, good match` : name;
    this.checkbox.ariaLabel = `Select ${name}`;
    Object.assign(this.element, { ariaPosInSet: index + 1, ariaSetSize: feed.total }).classList.toggle("good", good);
    if (this.#extras.firstChild) this.#equip();
  }

  /** Only the active tile is a stop for the Tab key; the arrow keys reach the others. */
  update(active) {
    const selected = selection.has(this.picture.id);
    const verdict = marks.verdict(this.picture.id);
    if (this.#state === `${active} ${selected} ${verdict}`) return;
    this.#state = `${active} ${selected} ${verdict}`;
    this.element.dataset.verdict = verdict;
    for (const [thumb, sign] of this.#thumbs) thumb.ariaPressed = sign === verdict;
    this.checkbox.ariaChecked = selected;
    this.element.classList.toggle("selected", selected);
    for (const each of this.element.querySelectorAll("button")) each.tabIndex = active ? 0 : -1;
  }

  focus() {
    this.opener.focus({ preventScroll: true });
  }

  remove() {
    this.image.removeAttribute("src"); // cancels a download that nobody will see
    this.element.remove();
  }

  #equip() {
    const { actions, picture } = this;
    const { chain } = this.#feed;
    const explain = (event) => popover(event.currentTarget, "Why it ranks here", why(this.#feed, this.index));
    const attributes = { tabindex: this.opener.tabIndex };
    const thumb = (sign, symbol, label) => {
      const pressed = { "aria-pressed": String(marks.verdict(picture.id) === sign) };
      return [tool(symbol, label, () => marks.thumb(picture.id, sign), { ...attributes, ...pressed }), sign];
    };
    this.#thumbs = [thumb(1, "thumb-up", "Accept"), thumb(-1, "thumb-down", "Reject")];
    fill(this.#extras, h("span.name", { "aria-hidden": "true" }, nameOf(picture)), h("div.hit-tools", {},
      this.#thumbs.map(([each]) => each),
      tool("like", "More like this", () => actions.searchBy("example", picture), attributes),
      tool("palette", "These colours", () => actions.searchBy("color", picture), attributes),
      tool("part", "This part", () => actions.view(this.index, { part: true }), attributes),
      chain.length > 0 && tool("why", "Why it ranks here", explain, attributes)));
  }
}
