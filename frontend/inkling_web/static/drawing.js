// A drawing is {id, ink, paint, base, erase, lines}. Each layer is an image of the API or null, and `lines` is the mode
// and method that the ink is searched with.
// Every layer that is in use is one stage, and their tags link them: "drawing:<id>:<layer>".

const MODES = { base: "example", ink: "edge", paint: "color" };
const TAG = /^drawing:(\w+):(base|ink|paint)$/;

export const idOf = (stage) => stage.tag?.match(TAG)?.[1];

export const layerOf = (stage) => stage.tag?.match(TAG)?.[2];

export const LINES = {
  "The whole picture": { mode: "edge", method: null },
  "The outline of an object": { mode: "shape", method: null },
  "A detail in a drawing": { mode: "shape", method: "spot" },
  "A portrait": { mode: "face", method: "sketch" },
};

/** The key in LINES for a stage or a kind of clue, if it has one. */
export const linesOf = ({ mode, method }) =>
  Object.keys(LINES).findLast((name) => LINES[name].mode === mode && [null, method].includes(LINES[name].method));

export const newDrawing = () =>
  ({ id: Date.now().toString(36), ink: null, paint: null, base: null, erase: null, lines: Object.keys(LINES)[0] });

export const isBlank = ({ ink, paint, base }) => !ink && !paint && !base;

export function drawingIn(stages, id) {
  const drawing = { ...newDrawing(), id };
  for (const stage of stages.filter((each) => idOf(each) === id)) {
    if (layerOf(stage) === "base") Object.assign(drawing, { base: stage.base, erase: stage.erase ?? null });
    else drawing[layerOf(stage)] = stage.image;
    if (layerOf(stage) === "ink") drawing.lines = linesOf(stage) ?? drawing.lines;
  }
  return drawing;
}

/** A query's `stages` and `at`, with this drawing's stages added, brought up to date or removed. */
export function withDrawing({ stages, at }, drawing) {
  const mine = (stage) => idOf(stage) === drawing.id;
  const chain = stages.slice(0, at);
  const ahead = chain.some(mine) && !stages.slice(at).some(mine) ? stages.slice(at) : [];
  for (const [layer, mode] of Object.entries(MODES)) {
    const tag = `drawing:${drawing.id}:${layer}`;
    const index = chain.findIndex((stage) => stage.tag === tag);
    const images = { image: layer === "base" ? null : drawing[layer], base: drawing.base, erase: drawing.erase };
    if (layer === "ink" && drawing.lines !== Object.keys(LINES)[0]) Object.assign(images, { base: null, erase: null });
    if (layer === "ink" && drawing.lines !== linesOf(chain[index] ?? { mode })) {
      Object.assign(images, LINES[drawing.lines], { options: {} });
    }
    if (index >= 0) chain.splice(index, 1, ...(drawing[layer] ? [{ ...chain[index], ...images }] : []));
    else if (drawing[layer]) chain.splice(chain.findLastIndex(mine) + 1 || chain.length, 0, { mode, tag, ...images });
  }
  return chain.length ? { stages: [...chain, ...ahead], at: chain.length } : { stages: [], at: 0 };
}

/** A query's `stages` and `at` without one stage. The picture underneath a drawing leaves its other layers too. */
export function without({ stages, at }, index) {
  const gone = stages[index];
  const bared = (stage) => layerOf(gone) === "base" && idOf(stage) === idOf(gone);
  const rest = stages.toSpliced(index, 1).map((each) => (bared(each) ? { ...each, base: null, erase: null } : each));
  return { stages: rest, at: (index < at ? at - 1 : at) || Math.min(rest.length, 1) };
}
