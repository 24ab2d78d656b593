// The modes that the server offers, from which the controls are built.
import { get } from "./api.js";
import { Emitter } from "./dom.js";
import { capital } from "./format.js";

const PLAIN_WORDS = {
  text: { name: "Words", icon: "text" },
  example: { name: "Like this", icon: "like" },
  edge: { name: "Lines", icon: "pen" },
  color: { name: "Colours", icon: "palette" },
  keypoint: { name: "Same thing", icon: "points" },
  region: { name: "Region", icon: "region" },
  shape: { name: "Shape", icon: "shape" },
  face: { name: "Face", icon: "face" },
  feedback: { name: "Feedback", icon: "thumb-up" },
  filter: { name: "Filter", icon: "filter" },
};
/** Methods that, to a user, are a kind of clue of their own. */
const APART = [
  { mode: "shape", method: "spot", name: "Drawn detail", summary: "Every place where a detail occurs in a drawing." },
  { mode: "face", method: "sketch", name: "Portrait sketch", summary: "The photo of a person who has been drawn." },
];

export const inPlainWords = (mode) => PLAIN_WORDS[mode] ?? { name: capital(mode), icon: "search" };

export const nameOfKind = ({ mode, method }) =>
  (APART.find((kind) => kind.mode === mode && kind.method === method) ?? inPlainWords(mode)).name;

export const hasOwnControls = (mode) => mode in PLAIN_WORDS;

const isEnabled = (mode) => Boolean(mode) && (!mode.personal || mode.methods.some(({ enabled }) => enabled));

class Modes extends Emitter {
  all = [];

  named(name) {
    return this.all.find((mode) => mode.name === name);
  }

  taking(...inputs) {
    return this.all.filter((mode) => inputs.every((input) => mode.inputs.includes(input)));
  }

  isOn(name) {
    return isEnabled(this.named(name));
  }

  /** As `isOn`, for any collections. It asks the server, so it does not depend on `load` having finished. */
  async fetchIsOn(name, collection) {
    return isEnabled((await get("modes", { collection })).modes.find((mode) => mode.name === name));
  }

  /** The kinds of clue that take any of these inputs: {mode, method, name, summary}. */
  kinds(...inputs) {
    return this.all.filter((mode) => inputs.some((input) => mode.inputs.includes(input))).flatMap((mode) => [
      { mode: mode.name, name: inPlainWords(mode.name).name, summary: mode.summary },
      ...APART.filter((kind) => kind.mode === mode.name),
    ]);
  }

  async load(collection) {
    this.all = (await get("modes", { collection })).modes;
    this.emit("change");
  }
}

export const modes = new Modes();
