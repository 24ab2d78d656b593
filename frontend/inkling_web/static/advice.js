// The clue that would best split the leading hits, as buttons.
import { send } from "./api.js";
import { fill, h } from "./dom.js";
import { count } from "./format.js";
import { search } from "./search.js";

const FEWEST = 4; // the server has no advice for fewer

export function adviceRow() {
  const element = h("div.advice", { role: "group", "aria-label": "A next step" });
  let asking = null;
  search.on("query", () => asking?.abort());
  search.on("results", async (how) => {
    const { feed, query } = search;
    // The row keeps its room, or the pictures would jump when the advice arrives.
    element.hidden = !feed?.chain.length || feed.total < FEWEST || feed.good === 1 || Boolean(query.view);
    fill(element);
    if (element.hidden || how.live || how.drawn) return;
    asking = new AbortController();
    const request = { collection: query.collections, stages: feed.chain, revision: feed.revision };
    const advice = await send("POST", "advice", request, asking.signal).catch(() => null); // a nicety, so no complaint
    if (!advice?.said || feed !== search.feed) return;
    fill(element, h("span.hint", {}, advice.said), advice.choices.map(({ label, pictures, stage }) =>
      h("button.chip", { onclick: () => search.add(stage), title: `Fits ${count(pictures, "leading picture")}` },
        stage.mode === "color" && h("span.dot", { style: { background: label } }), label)));
  });
  return element;
}
