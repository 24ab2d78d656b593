// Feedback on hits. Marks gather without moving the pictures, and become the chain's feedback stage when asked.
import { send } from "./api.js";
import { Emitter, button, field, h, tool } from "./dom.js";
import { tabDrafts } from "./drafts.js";
import { capital, count } from "./format.js";
import { search } from "./search.js";

const ASPECTS = ["theme", "colour", "layout"];
const VERDICTS = [[1, "thumb-up", "Accept"], [0, "minus", "Pass on"], [-1, "thumb-down", "Reject"]];
const UNMARKED = { theme: 0, colour: 0, layout: 0, weight: 1 };

const DRAFT_KEY = "marks";

const isMark = ({ image, box }) => image.id && !box;
const isActiveFeedback = ({ mode, muted, weight = 1 }) => mode === "feedback" && !muted && weight > 0;
const isNarrowing = ({ combine, muted }) => combine === "whitelist" && !muted;

function convertToExamples(id, mark) {
  const isUniform = ASPECTS.every((aspect) => mark[aspect] === mark.theme);
  return (isUniform ? [null] : ASPECTS)
    .map((aspect) => ({ image: { id }, weight: mark[aspect ?? "theme"] * mark.weight, aspect }))
    .filter(({ weight }) => weight);
}

/** Returns the marks in the feedback stages of `chain`, by picture id. A later stage overrides an earlier one. */
function readAppliedMarks(chain) {
  const applied = new Map();
  const examples = chain.filter(isActiveFeedback).flatMap((stage) => stage.examples ?? []);
  for (const { image, weight = 1, aspect } of examples.filter(isMark)) {
    const signs = Object.fromEntries((aspect ? [aspect] : ASPECTS).map((name) => [name, Math.sign(weight)]));
    applied.set(image.id, { ...(applied.get(image.id) ?? UNMARKED), ...signs, weight: Math.abs(weight) || 1 });
  }
  return applied;
}

/** Returns `chain` with `edits`, a Map from picture id to mark, in place of the earlier marks on those pictures. */
function applyEdits(chain, edits) {
  const isReplaced = (example) => isMark(example) && edits.has(example.image.id);
  const stages = chain.map((stage) =>
    (isActiveFeedback(stage) ? { ...stage, examples: stage.examples.filter((each) => !isReplaced(each)) } : stage));
  const added = [...edits].flatMap(([id, mark]) => convertToExamples(id, mark));
  const index = chain.findLastIndex(isActiveFeedback);
  // A Narrow stage discards the scores of the stages before it, so marks added to one of those would not rank.
  if (index >= 0 && index >= chain.findLastIndex(isNarrowing)) stages[index].examples.push(...added);
  else stages.push({ mode: "feedback", examples: added });
  return stages.filter((stage) => !isActiveFeedback(stage) || stage.examples.length);
}

/** A mark is 1, 0 or -1 for each aspect, and a weight from 1 to 10. */
class Marks extends Emitter {
  #applied = new Map();
  /** The marks that the user has set since the last successful search with them. Only `discard` drops them. */
  #edits = new Map(tabDrafts.get(DRAFT_KEY));

  constructor() {
    super();
    search.on("query", () => {
      this.#applied = readAppliedMarks(search.chain);
      this.emit("change");
    });
    search.on("results", (how) => how.appliesMarks && search.feed && this.#setEdits(this.#getPendingEdits()));
  }

  get pending() {
    return this.#getPendingEdits().size > 0;
  }

  #getPendingEdits() {
    const serialize = (id, mark) => JSON.stringify(convertToExamples(id, mark ?? UNMARKED));
    const isPending = ([id, mark]) => serialize(id, mark) !== serialize(id, this.#applied.get(id));
    return new Map([...this.#edits].filter(isPending));
  }

  #setEdits(edits) {
    this.#edits = edits;
    tabDrafts.set(DRAFT_KEY, [...edits]);
    this.emit("change");
  }

  #getAllMarks() {
    return new Map([...this.#applied, ...this.#edits]);
  }

  of(id) {
    return this.#edits.get(id) ?? this.#applied.get(id) ?? UNMARKED;
  }

  /** 1 or -1 if the aspects that are marked agree, else 0. */
  verdict(id) {
    const signs = new Set(ASPECTS.map((aspect) => this.of(id)[aspect]).filter(Boolean));
    return signs.size === 1 ? [...signs][0] : 0;
  }

  count(sign) {
    const hasSign = (mark) => ASPECTS.some((aspect) => mark[aspect] === sign);
    return [...this.#getAllMarks().values()].filter(hasSign).length;
  }

  set(id, changes) {
    const mark = { ...this.of(id), ...changes };
    if (JSON.stringify(mark) === JSON.stringify(this.#applied.get(id) ?? UNMARKED)) this.#edits.delete(id);
    else this.#edits.set(id, mark);
    this.#setEdits(this.#edits);
  }

  thumb(id, sign) {
    const value = this.verdict(id) === sign ? 0 : sign;
    this.set(id, { theme: value, colour: value, layout: value });
  }

  discard() {
    this.#setEdits(new Map());
  }

  apply() {
    const words = search.chain.findLast(({ mode, weight = 1, muted }) => mode === "text" && weight > 0 && !muted);
    const themes = Object.fromEntries([...this.#getAllMarks()].map(([id, { theme, weight }]) => [id, theme * weight]));
    // The words become suggested keywords of the accepted pictures. The search does not depend on that.
    if (words) send("POST", "keywords/feedback", { text: words.text, marks: themes }).catch(() => {});
    const { stages, at } = search.query;
    const chain = applyEdits(search.chain, this.#getPendingEdits());
    const changes = chain.length > at || !chain.length ? { stages: chain, view: null, revision: null }
      : { stages: [...chain, ...stages.slice(at)] };
    search.change({ ...changes, at: chain.length }, { appliesMarks: true });
  }
}

export const marks = new Marks();

export function marksBar() {
  const counted = h("strong", { role: "status" });
  const element = h("div.selection.marks", { role: "group", "aria-label": "Feedback", hidden: true },
    tool("close", "Discard these marks", () => marks.discard()), counted,
    button("refresh", "Search again", () => marks.apply(), ".primary"));
  marks.on("change", () => {
    element.hidden = !marks.pending;
    counted.textContent = `${count(marks.count(1), "picture")} accepted, ${marks.count(-1)} rejected`;
  });
  return element;
}

/** For one picture: each aspect on its own, and how much the mark weighs. */
export function markForm({ id }) {
  const buttons = [];
  const change = (changes) => {
    marks.set(id, changes);
    update();
  };
  const row = (aspect) => h("div.row.spread", {}, h("span", {}, capital(aspect)),
    h("div.segments", {}, VERDICTS.map(([sign, symbol, verb]) => {
      buttons.push([tool(symbol, `${verb} its ${aspect}`, () => change({ [aspect]: sign })), aspect, sign]);
      return buttons.at(-1)[0];
    })));
  const weight = h("input", {
    type: "number", min: 1, max: 10, value: marks.of(id).weight,
    onchange: () => weight.reportValidity() && change({ weight: weight.valueAsNumber || 1 }),
  });
  const again = button("refresh", "Search again", () => marks.apply(), ".primary");
  function update() {
    for (const [each, aspect, sign] of buttons) each.ariaPressed = marks.of(id)[aspect] === sign;
    again.hidden = !marks.pending;
  }
  const element = h("div.stack.marking", {}, ASPECTS.map(row), field("Weight, 1 to 10", weight), again);
  update();
  return element;
}
