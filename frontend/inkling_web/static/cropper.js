// Choosing a part of a picture, by dragging a box or with the arrow keys.
import { ARROWS, clamp, fractionOf, h } from "./dom.js";

const SMALLEST = 0.02;
const KEY_STEP = 0.02;

export class Cropper {
  /** x0, y0, x1, y1, in fractions of the picture. */
  box;
  #outline = h("div.outline");

  constructor(box) {
    let start = null;
    const point = (event) => fractionOf(this.element, event).map((value) => clamp(value, 0, 1));
    this.element = h("div.cropper", {
      tabindex: 0,
      role: "application",
      "aria-label": "The part to search for. The arrow keys move it, with Shift they resize it, and Enter searches.",
      onpointerdown: (event) => {
        event.stopPropagation();
        this.element.setPointerCapture(event.pointerId);
        start = point(event);
      },
      onpointermove: (event) => {
        if (!start) return;
        const [xs, ys] = point(event).map((value, n) => [value, start[n]].sort((a, b) => a - b));
        this.#set([xs[0], ys[0], xs[1], ys[1]]);
      },
      onlostpointercapture: () => (start = null),
      onkeydown: (event) => this.#key(event),
    }, this.#outline);
    this.box = [0.25, 0.25, 0.75, 0.75];
    this.#set(box ?? this.box);
  }

  #key(event) {
    const step = ARROWS[event.key]?.map((sign) => sign * KEY_STEP);
    if (!step) return;
    event.preventDefault();
    event.stopPropagation();
    const [x0, y0, x1, y1] = this.box;
    const [dx, dy] = step.map((length, n) => clamp(length, event.shiftKey ? -1 : -this.box[n], 1 - this.box[n + 2]));
    this.#set(event.shiftKey ? [x0, y0, x1 + dx, y1 + dy] : [x0 + dx, y0 + dy, x1 + dx, y1 + dy]);
  }

  #set(box) {
    const [x0, y0, x1, y1] = box;
    if (x1 - x0 < SMALLEST || y1 - y0 < SMALLEST) return;
    this.box = box.map((value) => Number(value.toFixed(4)));
    this.#outline.style.inset = [y0, 1 - x1, 1 - y1, x0].map((value) => `${value * 100}%`).join(" ");
  }
}
