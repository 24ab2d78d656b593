// One picture, large, with what is known about it and the searches that can start from it.
import { get, pictureUrl } from "./api.js";
import { boxesOn } from "./boxes.js";
import { details, section } from "./details.js";
import { ARROWS, button, fill, h, hasModifier, icon, isTyping, loadImage, select, tool } from "./dom.js";
import { faceList } from "./faces.js";
import { PAGE } from "./feed.js";
import { nameOf, number } from "./format.js";
import { journal } from "./journal.js";
import { keywordButton } from "./keywords.js";
import { markForm, marks } from "./marks.js";
import { hasOwnControls, inPlainWords, modes } from "./modes.js";
import { orphans } from "./orphans.js";
import { PartPicker } from "./parts.js";
import { findMissingIds } from "./presence.js";
import { listCollections } from "./scope.js";
import { search } from "./search.js";
import { selection } from "./selection.js";
import { dismiss, guarded } from "./toast.js";
import { why } from "./why.js";
import { Zoom } from "./zoom.js";

const SIDES = { screen: 2048, most: 16384 }; // the API's default and its limit
const ZOOM_STEP = 1.5;
const PAN_PIXELS = 80;
const DWELL_MS = 100; // a held arrow key must not make the server decode every picture that flashes by

export class Viewer {
  #zoom = new Zoom();
  #actions;
  #parts;
  #dialog;
  /** {feed, index, picture, image, side}; the index is -1 for a picture that is not in the feed. */
  #shown = null;
  #picker = null;
  #leaving = false;

  constructor(actions) {
    this.#actions = actions;
    const zoom = this.#zoom;
    const parts = (this.#parts = {
      title: h("h2", { id: "viewer-title", "aria-live": "polite" }),
      place: h("small"),
      scale: h("button.button.quiet.scale", { title: "Fit, or full size", onclick: () => zoom.toggle() }),
      choose: tool("check", "Select", () => selection.toggle(this.#shown.feed, this.#shown.index)),
      download: h("a.tool", { download: true, title: "Download", "aria-label": "Download" }, icon("download")),
      info: tool("info", "Details", () => this.#showDetails(parts.aside.hidden)),
      previous: tool("left", "Previous picture", () => this.#step(-1), { "data-side": "left" }),
      next: tool("right", "Next picture", () => this.#step(1), { "data-side": "right" }),
      warning: h("p.note", { hidden: true, role: "status" }),
      footer: h("div.footer"),
      aside: h("div.aside", { role: "region", "aria-label": "About this picture", tabindex: 0 }),
    });
    this.#dialog = h("dialog.viewer", {
      "aria-labelledby": "viewer-title",
      tabindex: -1,
      onkeydown: (event) => this.#key(event),
      onclose: () => this.#shown && !this.#dialog.open && this.#leave(),
    },
    h("div.header", {}, tool("close", "Close the viewer", () => this.#leave()),
      h("div.words", {}, parts.title, parts.place),
      h("div.zooming", {}, tool("minus", "Zoom out", () => zoom.by(1 / ZOOM_STEP)), parts.scale,
        tool("plus", "Zoom in", () => zoom.by(ZOOM_STEP))),
      parts.choose, parts.download, parts.info),
    h("div.stage", {}, zoom.element, parts.previous, parts.next, parts.warning), parts.footer, parts.aside);
    document.body.append(this.#dialog);
    this.#showDetails(matchMedia("(min-width: 900px)").matches);

    zoom.on("swipe", (direction) => this.#step(direction));
    zoom.on("scale", () => this.#scaled());
    selection.on("change", () => (parts.choose.ariaPressed = selection.has(this.#shown?.picture.id)));
    journal.on("moved", () => this.#follow());
    search.on("results", (how) => (how.reloaded ? this.#followReloadedFeed() : this.#follow()));
    modes.on("change", () => this.#shown && !this.#picker && this.#showActions());
  }

  open(index, { part } = {}) {
    const { feed } = search;
    journal.view(feed.at(index).id);
    this.#show(feed, index, feed.at(index));
    if (part) this.#crop("example");
  }

  /** A picture that need not be in the grid. */
  openAlone(id) {
    journal.view(id);
    this.#follow();
  }

  #leave() {
    if (!this.#leaving) journal.leaveViewer();
    this.#leaving = Boolean(this.#shown); // going back takes a moment, and must happen only once
  }

  /** The address says whether the viewer is open, so Back closes it and a copied link opens it. */
  #follow = guarded(async () => {
    const id = journal.picture;
    const shown = this.#shown;
    if (!id && shown) {
      [this.#shown, this.#leaving] = [null, false];
      dismiss();
      this.#dialog.close();
      if (shown.feed === search.feed && !search.busy && shown.index >= 0) this.#actions.focus(shown.index);
    } else if (id && id !== shown?.picture.id && search.feed && !search.busy) {
      const { feed } = search;
      const index = search.query.view ? -1 : feed.indexOf(id);
      const picture = feed.at(index) ?? await get(`pictures/${encodeURIComponent(id)}`).catch((error) => {
        journal.leaveViewer();
        throw error;
      });
      if (journal.picture === id) this.#show(feed, index, picture);
    }
  });

  /** The picture stays on show with its fields, even if it has left the library. */
  #followReloadedFeed = guarded(async () => {
    const [shown, { feed }] = [this.#shown, search];
    if (!shown || !feed) return this.#follow();
    const lastIndex = Math.min(shown.index, feed.total - 1);
    if (lastIndex >= 0) await feed.slice(Math.max(lastIndex - PAGE, 0), lastIndex + 1);
    const isMissing = (await findMissingIds([shown.picture.id], [shown.picture.collection])).length > 0;
    if (shown !== this.#shown) return;
    Object.assign(shown, { feed, index: shown.index < 0 ? -1 : feed.indexOf(shown.picture.id) });
    this.#showPosition();
    if (isMissing) this.#showWarning("This picture is no longer in the library: its file was deleted or replaced.");
  });

  #showWarning(text) {
    Object.assign(this.#parts.warning, { hidden: false, textContent: text });
  }

  #showPosition() {
    const { feed, index, picture } = this.#shown;
    const { place, choose, previous, next } = this.#parts;
    place.textContent = index < 0 ? "" : `${number(index + 1)} of ${number(feed.total)}`;
    Object.assign(choose, { hidden: index < 0, ariaPressed: selection.has(picture.id) });
    previous.ariaDisabled = index <= 0;
    next.ariaDisabled = index < 0 || index === feed.total - 1;
  }

  #step = guarded(async (direction) => {
    const shown = this.#shown;
    const index = shown.index + direction;
    if (shown.index < 0 || index < 0 || index >= shown.feed.total) return;
    const [picture] = await shown.feed.slice(index, index + 1);
    if (!picture || shown !== this.#shown || this.#leaving) return;
    journal.view(picture.id);
    this.#show(shown.feed, index, picture);
  });

  #show(feed, index, picture) {
    const { title, download, warning, aside } = this.#parts;
    const image = h("img", { src: pictureUrl(picture.id, "thumbnail"), alt: nameOf(picture), draggable: "false" });
    const shown = (this.#shown = { feed, index, picture, image, side: 0 });
    title.textContent = nameOf(picture);
    this.#showPosition();
    download.href = pictureUrl(picture.id, "original");
    warning.hidden = true;
    fill(this.#zoom.frame, image, boxesOn(picture));
    const ranked = index >= 0 && picture.shares;
    shown.marking = h("div", {}, markForm(picture));
    fill(aside, ranked && [section("Why it ranks here", why(feed, index)),
      section("Is it what you want?", shown.marking)]);
    if (!this.#dialog.open) this.#dialog.showModal();
    this.#crop(null);
    this.#zoom.reset(picture);
    this.#describe(shown);
  }

  async #describe(shown) {
    const { aside, download } = this.#parts;
    const reply = await get(`pictures/${shown.picture.id}`).catch((error) => error);
    if (shown !== this.#shown) return;
    download.hidden = !reply.files?.some((file) => file.available);
    aside.append(...(reply instanceof Error ? [h("p.note", {}, reply.message)] : details(reply)));
    const hasFaceMode = reply.files && await modes.fetchIsOn("face", listCollections(reply)).catch(() => false);
    const faces = hasFaceMode && shown === this.#shown && await faceList(reply);
    if (faces && shown === this.#shown) aside.prepend(section("People", faces));
  }

  /** Fetch as many pixels as the zoom can show. The server converts, so every format is shown alike. */
  async #scaled() {
    const shown = this.#shown;
    if (!shown) return;
    const { scale, fitted } = this.#zoom;
    const full = Math.max(shown.picture.width, shown.picture.height);
    this.#parts.scale.textContent = `${Math.round(scale * 100)}%`;
    const side = !fitted && full > SIDES.screen ? Math.min(full, SIDES.most) : SIDES.screen;
    if (side <= shown.side) return;
    shown.side = side;
    await new Promise((resolve) => setTimeout(resolve, DWELL_MS));
    if (shown !== this.#shown) return;
    const sharp = await loadImage(pictureUrl(shown.picture.id, `preview?side=${side}`)).catch(() => null);
    if (shown !== this.#shown) return;
    if (!sharp && !shown.sharp) this.#showWarning("The original cannot be read now, so this is its thumbnail.");
    if (!sharp || side < shown.sharp) return;
    shown.image.replaceWith(Object.assign(sharp, { alt: shown.image.alt, draggable: false }));
    Object.assign(shown, { image: sharp, sharp: side });
  }

  #thumb(sign) {
    const { picture, marking } = this.#shown;
    marks.thumb(picture.id, sign);
    fill(marking, markForm(picture));
  }

  #showDetails(shown) {
    this.#parts.aside.hidden = !shown;
    this.#parts.info.ariaPressed = shown;
  }

  /** `mode` is the kind of clue that the chosen part starts as; null ends the choosing. */
  #crop(mode) {
    this.#picker?.element.remove();
    this.#picker = null;
    this.#dialog.classList.toggle("cropping", Boolean(mode));
    if (mode) return this.#pick(mode);
    this.#showActions();
    if (!this.#dialog.querySelector(":is(.header, .stage) :focus")) this.#dialog.focus();
  }

  #showActions() {
    const { picture } = this.#shown;
    const { searchBy, drawOver } = this.#actions;
    const { footer } = this.#parts;
    const others = modes.taking("image").map(({ name }) => name).filter((name) => !hasOwnControls(name));
    const attachOrphan = guarded(async () => {
      const shown = this.#shown;
      await orphans.attachSelected(picture);
      if (shown === this.#shown) this.#show(shown.feed, shown.index, picture);
    });
    fill(footer,
      orphans.selected && button("link", "Attach here", attachOrphan, ".accent"),
      button("like", "More like this", () => searchBy("example", picture)),
      button("palette", "These colours", () => searchBy("color", picture)),
      button("part", "This part", () => this.#crop("example")),
      modes.named("region") && button("region", "A region", () => this.#crop("region")),
      modes.named("shape") && button("shape", "This shape", () => searchBy("shape", picture)),
      button("pen", "Draw over", () => drawOver(picture)),
      others.map((name) => button("search", inPlainWords(name).name, () => searchBy(name, picture))));
  }

  #pick(mode) {
    const shown = this.#shown;
    const { id } = shown.picture;
    const kinds = modes.kinds("image").filter((each) => modes.isOn(each.mode) && each.mode !== "edge" &&
      each.method !== "sketch");
    let kind = kinds.find((each) => each.mode === mode) ?? { mode };
    const find = (box) => this.#actions.searchBy(kind.mode, shown.picture, box, kind.method);
    const picker = (this.#picker = new PartPicker({ id }, find));
    const hint = h("p.hint");
    const choose = async (chosen) => {
      kind = chosen;
      hint.textContent = "Drag a box around the part that you mean.";
      if (await picker.outline(kind.mode)) hint.textContent = `Click a ${kind.mode}, or drag a box.`;
    };
    const named = (name) => choose(kinds.find((each) => each.name === name));
    fill(this.#parts.footer, hint,
      select(kinds.map(({ name }) => [name, name]), kind.name, named, { "aria-label": "Search by" }),
      keywordButton("Name this part", () => ({ pictures: [id], box: picker.box }),
        () => this.#show(shown.feed, shown.index, shown.picture)),
      button(null, "Cancel", () => this.#crop(null)),
        button("search", "Find this part", () => find(picker.box), ".primary"));
    this.#zoom.frame.append(picker.element);
    picker.focus();
    choose(kind);
  }

  #key(event) {
    if (event.key === "Escape") {
      event.preventDefault();
      return this.#picker ? this.#crop(null) : this.#leave();
    }
    if (isTyping(event) || hasModifier(event)) return;
    const zoom = this.#zoom;
    const { choose, download, info } = this.#parts;
    const arrow = ARROWS[event.key];
    const keys = {
      "+": () => zoom.by(ZOOM_STEP),
      "=": () => zoom.by(ZOOM_STEP),
      "-": () => zoom.by(1 / ZOOM_STEP),
      0: () => zoom.fit(),
      1: () => zoom.to(1),
      i: () => info.click(),
      x: () => choose.hidden || choose.click(),
      y: () => this.#thumb(1),
      n: () => this.#thumb(-1),
      d: () => download.hidden || download.click(),
    };
    if (arrow && !zoom.fitted) zoom.pan(arrow.map((sign) => -sign * PAN_PIXELS));
    else if (arrow?.[0]) this.#step(arrow[0]);
    else if (Object.hasOwn(keys, event.key)) keys[event.key]();
    else return;
    event.preventDefault();
  }
}
