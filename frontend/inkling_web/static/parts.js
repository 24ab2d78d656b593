// Choosing a part of a picture: a dragged box, or one of the regions or faces that a mode outlines.
import { send } from "./api.js";
import { Cropper } from "./cropper.js";
import { fill, h, svg } from "./dom.js";
import { modes } from "./modes.js";
import { search } from "./search.js";
import { complain } from "./toast.js";

const CLICK_PIXELS = 4;

export const outlinesOf = async (mode, image) =>
  (await send("POST", "outlines", { collection: search.query.collections, mode, image })).outlines;

export class PartPicker {
  #cropper;
  #outlines = svg("svg", { class: "outlines", viewBox: "0 0 1 1", preserveAspectRatio: "none" });
  #mode = null;
  #image;
  #chosen;

  /** `chosen` gets the box of an outline that is clicked, or the dragged one on Enter. */
  constructor(image, chosen, box) {
    [this.#image, this.#chosen, this.#cropper] = [image, chosen, new Cropper(box)];
    const area = this.#cropper.element;
    let pressed = null;
    area.addEventListener("pointerdown", (event) => (pressed = event));
    area.addEventListener("pointermove", (event) => {
      if (event.buttons && pressed && !isNear(event, pressed)) this.element.classList.add("dragged");
    });
    // The cropper captures the pointer, so a click never reaches the outline under it.
    area.addEventListener("pointerup", (event) => isNear(event, pressed) && pressed.target.choose?.());
    area.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return this.element.classList.toggle("dragged", event.key !== "Tab");
      event.preventDefault();
      (event.target.choose ?? (() => chosen(this.box)))();
    });
    area.append(this.#outlines);
    this.element = h("div.picker", {}, area);
  }

  get box() {
    return this.#cropper.box;
  }

  focus() {
    this.#cropper.element.focus({ preventScroll: true });
  }

  /** Gives how many parts the mode has outlined. */
  async outline(mode) {
    this.#mode = mode;
    fill(this.#outlines);
    const found = modes.named(mode)?.outlines ? await outlinesOf(mode, this.#image).catch(complain) ?? [] : [];
    if (mode !== this.#mode) return 0;
    this.element.classList.remove("dragged");
    fill(this.#outlines, found.map(({ box, polygon }, n) => {
      const [x0, y0, x1, y1] = box;
      const points = polygon.length ? polygon : [[x0, y0], [x1, y0], [x1, y1], [x0, y1]];
      const attributes = { points: points.join(" "), role: "button", tabindex: 0, "aria-label": `${mode} ${n + 1}` };
      return Object.assign(svg("polygon", attributes), { choose: () => this.#chosen(box) });
    }));
    return found.length;
  }
}

const isNear = (a, b) => Boolean(b) && Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) <= CLICK_PIXELS;
