// The library, or the results, as labelled groups.
import { pictureUrl, send } from "./api.js";
import { h, icon, tool } from "./dom.js";
import { count } from "./format.js";
import { search } from "./search.js";

const DIVISIBLE = 8; // fewer pictures than this are taken in at a glance

export async function overviewView({ signal }) {
  const request = { collection: search.query.collections, stages: search.chain, revision: search.feed.revision };
  const { groups, notes, covered, total } = await send("POST", "overview", request, signal);
  const picture = ({ id }) => h("img", { src: pictureUrl(id, "thumbnail"), alt: "", loading: "lazy" });
  const card = ({ label, size, cover, samples, stage }) => {
    const deeper = () => search.change({ ...search.adding(stage), view: "overview" });
    return h("li", {},
      h("button.cover", { onclick: () => search.add(stage), "aria-label": `Open ${label}` },
        [cover, ...samples.slice(0, samples.length > 1 ? 2 : 0)].map(picture)),
      h("div.titled", {}, h("div.words", {}, h("strong", {}, label), h("small", {}, count(size, "picture"))),
        size >= DIVISIBLE && groups.length > 1 && tool("groups", `Go deeper into ${label}`, deeper)));
  };
  const said = [...notes, covered < total && !notes.length && `These are the first ${count(covered, "picture")}.`];
  return [said.filter(Boolean).map((note) => h("p.note", {}, icon("info"), note)),
    h("ul.groups", {}, groups.map(card))];
}
