// How a stage is named and pictured.
import { imageUrl } from "./api.js";
import { h, icon, loadImage } from "./dom.js";
import { layerOf } from "./drawing.js";
import { count } from "./format.js";
import { inPlainWords, nameOfKind } from "./modes.js";

const THUMBNAIL_SIDE = 112;

export const COMBINE = {
  sum: { name: "Blend", hint: "Rank the same pictures by this clue and the earlier ones together." },
  whitelist: { name: "Narrow", hint: "Keep only the good matches so far, and rank them by this clue." },
  expand: { name: "Widen", hint: "Search the whole library again, with every clue." },
};

export function describe(stage) {
  const { icon: symbol } = inPlainWords(stage.mode);
  const example = stage.mode === "example" && (stage.box ? "This part" : stage.base && "Underneath");
  const group = stage.pictures && (stage.tag ?? count(stage.pictures.length, "picture"));
  const marked = new Set(stage.examples?.map(({ image }) => image.id ?? image.upload)).size;
  const marks = marked && `${nameOfKind(stage)} (${marked})`;
  return { title: stage.text || group || marks || example || nameOfKind(stage), symbol };
}

export function thumbnail(stage) {
  const element = h("span.thumbnail");
  picture(element, stage);
  return element;
}

/** Show a stage in a thumbnail, which keeps its old picture until the new one is ready. */
export async function picture(element, stage) {
  const layers = [stage.base, stage.image].filter(Boolean).map(imageUrl);
  const key = JSON.stringify([stage.mode, layers, stage.box]);
  if (element.shown === key) return;
  element.shown = key;
  if (!element.firstChild || !layers.length) element.replaceChildren(icon(describe(stage).symbol));
  const images = await Promise.all(layers.map(loadImage)).catch(() => []); // a deleted picture keeps the icon
  if (element.shown !== key || !images.length) return;

  const [x0, y0, x1, y1] = stage.box ?? [0, 0, 1, 1];
  const aspect = (images[0].width * (x1 - x0)) / (images[0].height * (y1 - y0));
  const [width, height] = [Math.min(aspect, 1), Math.min(1 / aspect, 1)].map((n) => Math.ceil(n * THUMBNAIL_SIDE));
  const canvas = h("canvas", { width, height, "data-drawn": Boolean(layerOf(stage)) });
  const context = canvas.getContext("2d");
  context.imageSmoothingQuality = "high";
  images.forEach((image, n) => {
    const part = [x0 * image.width, y0 * image.height, (x1 - x0) * image.width, (y1 - y0) * image.height];
    context.globalAlpha = n < images.length - 1 ? 0.35 : 1;
    // Thin lines would fade to nothing at this size.
    const passes = layerOf(stage) === "ink" && n === images.length - 1 ? 4 : 1;
    for (let pass = 0; pass < passes; pass++) context.drawImage(image, ...part, 0, 0, width, height);
  });
  element.replaceChildren(canvas);
}
