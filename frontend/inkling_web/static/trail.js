// The trail: one card for each stage. Cards are updated in place, so that a slider survives the results that it causes.
import { branchesOf, showBranches } from "./branches.js";
import { button, fill, h, icon, tool } from "./dom.js";
import { idOf } from "./drawing.js";
import { number } from "./format.js";
import { journal } from "./journal.js";
import { showSave } from "./saved.js";
import { search } from "./search.js";
import { editStage } from "./stage-editor.js";
import { COMBINE, describe, picture } from "./stages.js";
import { guarded, toast } from "./toast.js";

const WEIGHTS = { min: -1, max: 3, step: 0.1 };

export function mountTrail(element, pad) {
  const list = h("ol");
  const cards = [];
  const branches = button("branch", "Branches", () => showBranches(branches), ".quiet");
  const save = button("saved", "Save", () => showSave(save), ".quiet");
  const link = button("link", "Copy link", copyLink, ".quiet");
  const clear = button("close", "New search", startAgain, ".quiet");
  for (const each of [branches, save, link, clear]) each.title = each.textContent;
  // The trail has its place from the moment that the pad opens, or the first stroke would move the canvas.
  const vacant = h("p.vacant", {}, "Your lines and colours become clues here.");
  fill(element, vacant, list, h("div.actions.compact", {}, branches, save, link, clear));

  const reveal = () => list.scrollTo({ left: cards[search.query.at - 1]?.element.offsetLeft });
  new ResizeObserver(() => !list.matches(":focus-within") && reveal()).observe(element);
  const update = () => {
    const { stages } = search.query;
    const grown = stages.length > cards.length;
    element.classList.toggle("empty", !stages.length);
    while (cards.length > stages.length) cards.pop().element.remove();
    while (cards.length < stages.length) {
      cards.push(card(cards.length, pad));
      list.append(cards.at(-1).element);
    }
    cards.forEach((each) => each.update());
    if (grown) reveal();
    element.toggleAttribute("data-stored", journal.stored);
  };
  search.on("query", update);
  search.on("results", update);
  journal.on("change", () => {
    branches.hidden = !branchesOf(journal.entry).length;
    element.toggleAttribute("data-stored", journal.stored);
  });
}

function startAgain() {
  search.clear();
  document.querySelector("#searchbar input").focus();
}

const copyLink = guarded(async () => {
  const address = await journal.link();
  // Browsers give the clipboard only to pages on HTTPS or on this machine.
  if (!navigator.clipboard) return toast("The address in the browser’s bar leads to this search: copy it from there.");
  await navigator.clipboard.writeText(address);
  toast("Link copied");
});

function card(index, pad) {
  const stage = () => search.query.stages[index];
  const [thumb, title, left, joined] = [h("span.thumbnail"), h("strong"), h("small"), h("span")];
  const edit = (event) => editStage(event.currentTarget, index, pad);
  const goBack = () => search.query.at !== index + 1 && search.change({ at: index + 1 });
  let dragging = false;
  const weigh = (how) => {
    dragging = how.live;
    search.edit(index, { weight: slider.valueAsNumber }, how);
  };
  // A drag that ends where it began causes no "change".
  const letGo = () => dragging && weigh({ gesture: `weight ${index}` });
  const remove = () => {
    if (search.query.stages.length === 1) return startAgain();
    element.parentElement.querySelector(".go").focus();
    search.remove(index);
  };

  const go = h("button.go", { onclick: goBack }, thumb, h("span.words", {}, title, left));
  const join = h("button.join", { onclick: edit, "aria-haspopup": "dialog" }, joined, icon("down"));
  const linked = h("span.linked", { title: "Layers of one drawing" }, icon("link"));
  const slider = h("input", {
    type: "range", ...WEIGHTS, oninput: () => weigh({ live: true }), onchange: letGo, onpointerup: letGo,
  });
  const weight = h("span.weight", { "aria-hidden": "true" });
  const tools = {
    Mute: tool("mute", "Mute", () => search.edit(index, { muted: !stage().muted })),
    Edit: tool("tune", "Edit", edit, { "aria-haspopup": "dialog" }),
    Remove: tool("close", "Remove", remove),
  };
  const element = h("li", {}, index > 0 && [join, linked],
    h("div.card", {}, go, tools.Remove, h("div.controls", {}, slider, weight, tools.Mute, tools.Edit)));

  function update() {
    const { stages, at } = search.query;
    const { muted = false, combine = "sum", weight: value = 1 } = stage();
    const name = describe(stage()).title;
    const ahead = index >= at;
    const total = search.feed?.summaries[index]?.total;
    const counted = total != null ? `${number(total)} left` : search.busy ? "Searching…" : "Not searched";
    const state = ahead ? "Go forward to here" : muted ? "Muted" : counted;
    picture(thumb, stage());
    title.textContent = name;
    left.textContent = value < 0 && !ahead && !muted ? `Unlike this · ${state}` : state;
    go.title = index + 1 < at ? `Go back to ${name}` : name;
    go.ariaCurrent = index + 1 === at ? "step" : null;
    element.classList.toggle("ahead", ahead);
    element.classList.toggle("muted", muted);

    const sibling = index > 0 && idOf(stage()) && idOf(stage()) === idOf(stages[index - 1]) && combine === "sum";
    [join.hidden, linked.hidden] = [Boolean(sibling), !sibling];
    joined.textContent = stage().mode === "filter" && combine === "sum" ? "Only" : COMBINE[combine].name;
    join.title = COMBINE[combine].hint;

    Object.assign(slider, { min: Math.min(WEIGHTS.min, value), max: Math.max(WEIGHTS.max, value), value });
    slider.ariaLabel = `Weight of ${name}`;
    slider.title = "How much this clue counts. Below zero means “unlike this”.";
    weight.textContent = `${value.toFixed(1).replace("-", "−")}×`;
    for (const [verb, each] of Object.entries(tools)) each.ariaLabel = `${verb} ${name}`;
    tools.Mute.ariaPressed = muted;
    for (const control of [join, tools.Mute, tools.Edit]) control.disabled = ahead;
    slider.disabled = ahead || muted;
    slider.hidden = weight.hidden = stage().mode === "filter";
  }
  return { element, update };
}
