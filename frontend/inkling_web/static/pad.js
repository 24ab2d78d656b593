// The sketch pad: the canvas with its tools, kept in step with the drawing's stages.
import { button, field, fill, fractionOf, h, hasModifier, isTyping, select, tool } from "./dom.js";
import { LINES, drawingIn, idOf, isBlank, layerOf, linesOf, newDrawing, withDrawing } from "./drawing.js";
import { capital } from "./format.js";
import { modes } from "./modes.js";
import { search } from "./search.js";
import { Surface, colourAt } from "./surface.js";
import { guarded } from "./toast.js";
import { chooseFile, upload } from "./uploads.js";

const TOOLS = {
  pen: { label: "Pen", key: "p", hint: "Draw the outlines, roughly where they were." },
  brush: { label: "Brush", key: "b", hint: "Paint what you remember. Leave the rest blank." },
  fill: { label: "Fill", key: "f", hint: "Fill an area with colour, up to its outline." },
  eraser: { label: "Eraser", key: "e", hint: "Erase. Blank means “I don’t remember”." },
  pick: { label: "Eyedropper", key: "i", hint: "Take a colour from the canvas or any result." },
  rub: { label: "Rub out the picture", key: "r", hint: "Rub out the parts that should not count." },
};
const SHAPES = { landscape: 4 / 3, wide: 16 / 9, square: 1, portrait: 3 / 4 };
// Colours as photos have them, which are duller than a paint box's.
const PALETTE = {
  red: "#c9302c", orange: "#e8802a", yellow: "#f0cd3c", grass: "#7da342", forest: "#2f5a2e", teal: "#2a9a9a",
  sky: "#7db4e6", blue: "#2c62b5", navy: "#1b2848", purple: "#7a4aa0", pink: "#e893b4", skin: "#e2ae8c",
  sand: "#d9c59a", brown: "#7a5030", white: "#ffffff", silver: "#bfc3c8", grey: "#6f7277", black: "#111111",
};
const UNDO_STEPS = 200;

export class Pad {
  #surface = new Surface(SHAPES.landscape);
  #drawing = newDrawing();
  #past = [];
  #future = [];
  #opener = null;
  #controls;

  constructor(element) {
    this.element = element;
    this.#surface.colour = PALETTE.sky;
    this.#build();
    this.#surface.on("drawn", (layers) => this.#commit({ ...this.#drawing, ...layers }));
    this.#surface.on("picked", (colour) => this.#setColour(colour));
    search.on("query", (how) => !how.drawn && !element.hidden && this.#follow());
    addEventListener("keydown", (event) => this.#key(event));
    addEventListener("click", (event) => this.#pickFromResult(event), { capture: true });
  }

  open(name) {
    if (this.element.hidden) this.#opener = document.activeElement;
    this.element.hidden = false;
    this.#follow();
    this.#use(name);
    this.#surface.element.focus({ preventScroll: true });
  }

  draws(kind) {
    return Boolean(linesOf(kind));
  }

  openFor(kind) {
    this.open("pen");
    this.#setLines(linesOf(kind));
  }

  #setLines(lines) {
    if (this.#drawing.ink) this.#commit({ ...this.#drawing, lines });
    else this.#drawing = { ...this.#drawing, lines };
    this.#update();
  }

  edit(stage) {
    this.#follow(idOf(stage));
    this.open(layerOf(stage) === "paint" ? "brush" : "pen");
  }

  /** Put an image of the API underneath the drawing, whose frame takes its shape. */
  drawOver(base) {
    this.open(this.#surface.tool);
    return this.#reframe({ ...this.#drawing, base, erase: null });
  }

  // The colour mode needs no model, so it can vouch for a file anywhere.
  underlayFile = guarded(async (file) => this.drawOver(await upload(file, "color")));

  #close() {
    this.element.hidden = true;
    this.#opener?.focus({ preventScroll: true });
  }

  #build() {
    const each = (table, make) => Object.fromEntries(Object.entries(table).map(([name, of]) => [name, make(name, of)]));
    const setSize = (event) => (this.#surface.size = event.target.valueAsNumber);
    const underlay = () =>
      this.#drawing.base ? this.#reframe({ ...this.#drawing, base: null, erase: null }) : chooseFile(this.underlayFile);
    const controls = (this.#controls = {
      tools: each(TOOLS, (name, { label, key }) =>
        tool(name, label, () => this.#use(name), { title: `${label} (${key.toUpperCase()})` })),
      shapes: each(SHAPES, (name, aspect) =>
        tool(name, `${capital(name)} frame`, () => this.#reframe(this.#drawing, aspect))),
      swatches: each(PALETTE, (name, colour) => h("button.swatch", {
        "aria-label": capital(name), title: capital(name), style: { "--colour": colour },
        onclick: () => this.#setColour(colour),
      })),
      custom: h("input", {
        type: "color", "aria-label": "Any colour", title: "Any colour",
        oninput: (event) => this.#setColour(event.target.value),
      }),
      undo: tool("undo", "Undo", () => this.#travel(this.#past, this.#future)),
      redo: tool("redo", "Redo", () => this.#travel(this.#future, this.#past)),
      clear: tool("trash", "Clear the drawing", () =>
        this.#reframe({ ...newDrawing(), id: this.#drawing.id, lines: this.#drawing.lines })),
      underlay: button("picture", "", underlay, ".quiet"),
      hint: h("p.hint"),
      lines: select(Object.keys(LINES).map((name) => [name, name]), null, (name) => this.#setLines(name)),
    });
    const group = (kind, label, ...members) => h(`div.${kind}`, { role: "group", "aria-label": label }, members);
    fill(this.element,
      h("div.titled", {}, h("h2", {}, "Sketch"), controls.undo, controls.redo, controls.clear,
        tool("close", "Close the sketch pad", () => this.#close())),
      h("div.easel", {}, this.#surface.element),
      controls.hint,
      h("div.row.tools", {}, group("segments", "Tools", Object.values(controls.tools)),
        h("span.size", { title: "Size" },
          h("input", { type: "range", min: 1, max: 8, value: 4, "aria-label": "Size", oninput: setSize }))),
      group("palette", "Colours", controls.custom, Object.values(controls.swatches)),
      h("div.row.framing", {}, group("segments", "Shape of the frame", Object.values(controls.shapes)),
        controls.underlay),
      field("The lines show", controls.lines));
    this.#update();
  }

  #update() {
    const { tools, shapes, swatches, custom, undo, redo, clear, underlay, hint, lines } = this.#controls;
    const { base } = this.#drawing;
    if (!base && this.#surface.tool === "rub") this.#surface.tool = "pen";
    const { tool: used, colour, aspect } = this.#surface;
    for (const name in tools) tools[name].ariaPressed = name === used;
    for (const name in swatches) swatches[name].ariaPressed = PALETTE[name] === colour;
    for (const name in shapes) {
      shapes[name].ariaPressed = Math.abs(SHAPES[name] - aspect) < 0.01;
      shapes[name].disabled = Boolean(base);
    }
    tools.rub.hidden = !base;
    custom.value = colour;
    lines.value = this.#drawing.lines;
    for (const each of lines.options) each.disabled = modes.all.length > 0 && !modes.isOn(LINES[each.value].mode);
    // Not `disabled`, which would drop the focus of whoever has just pressed the button.
    undo.ariaDisabled = !this.#past.length;
    redo.ariaDisabled = !this.#future.length;
    clear.ariaDisabled = isBlank(this.#drawing);
    underlay.lastChild.textContent = base ? "Remove the picture" : "Picture underneath";
    hint.textContent = TOOLS[used].hint;
    this.element.dataset.tool = used;
  }

  #use(name) {
    this.#surface.tool = name;
    this.#update();
  }

  #setColour(colour) {
    this.#surface.colour = colour;
    this.#use(this.#surface.tool === "fill" ? "fill" : "brush");
  }

  #pickFromResult(event) {
    const image = event.target.closest?.(".tile .open")?.querySelector("img");
    if (!image || !event.detail || this.element.hidden || this.#surface.tool !== "pick") return;
    event.stopPropagation();
    this.#setColour(colourAt([image], fractionOf(image, event)) ?? this.#surface.colour);
  }

  #commit(drawing) {
    if (same(drawing, this.#drawing)) return this.#update();
    this.#past = [...this.#past.slice(1 - UNDO_STEPS), this.#drawing];
    this.#future = [];
    this.#publish(drawing);
  }

  #publish(drawing) {
    const changes = withDrawing(search.query, (this.#drawing = drawing));
    const fresh = !search.chain.some((stage) => idOf(stage) === drawing.id) && { revision: null };
    search.change({ ...changes, ...fresh, view: null },
      { drawn: true, gesture: `drawing ${drawing.id} ${changes.at}` });
    this.#update();
  }

  #show = guarded(async (drawing, aspect) => {
    const shown = await this.#surface.show(drawing, aspect);
    this.#update();
    return shown;
  });

  async #reframe(drawing, aspect) {
    if (await this.#show(drawing, aspect)) this.#commit({ ...drawing, ...this.#surface.read(["ink", "paint"]) });
  }

  #travel(from, to) {
    if (!from.length) return;
    to.push(this.#drawing);
    this.#publish(from.pop());
    this.#show(this.#drawing);
  }

  /** Show the drawing that the search now holds, after Back, a removed stage or a new search. */
  #follow(wanted = this.#drawing.id) {
    const ids = search.chain.map(idOf).filter(Boolean);
    const id = ids.includes(wanted) ? wanted : ids.at(-1);
    if (!id && isBlank(this.#drawing)) return;
    const drawing = id ? drawingIn(search.chain, id) : newDrawing();
    if (same(drawing, this.#drawing)) return;
    this.#past = id === this.#drawing.id ? [...this.#past, this.#drawing] : [];
    this.#future = [];
    this.#show((this.#drawing = drawing));
  }

  #key(event) {
    if (this.element.hidden || isTyping(event) || document.querySelector("dialog[open]")) return;
    const key = event.key.toLowerCase();
    if ((event.ctrlKey || event.metaKey) && (key === "z" || key === "y")) {
      event.preventDefault();
      this.#controls[key === "y" || event.shiftKey ? "redo" : "undo"].click();
    } else if (!hasModifier(event) && this.element.contains(event.target)) {
      const name = Object.keys(TOOLS).find((each) => TOOLS[each].key === key);
      if (name) this.#use(name);
      if (key === "escape") this.#close();
    }
  }
}

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
