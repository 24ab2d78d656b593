// All the keywords, with the pictures that each is suggested for.
import { addExpectedUser, get, pictureUrl, queryString, send } from "./api.js";
import { button, fill, h, icon, tool } from "./dom.js";
import { count, nameOf } from "./format.js";
import { editKeywords } from "./keywords.js";
import { paged } from "./pages.js";
import { offerUndo, renameButton } from "./rename.js";
import { search } from "./search.js";
import { guarded } from "./toast.js";

const AT_ONCE = 100;
const CANDIDATES = 24;

export async function keywordsView({ signal, again }) {
  const { collections: collection } = search.query;
  const row = ({ text: keyword, pictures, own, suggested }) => {
    const review = h("div.review");
    const spread = () => search.add({ mode: "text", method: "tunnel", text: keyword });
    return h("li", {}, h("div.row", {},
      h("button.item", { onclick: () => search.add({ mode: "text", text: keyword }) },
        h("strong", {}, keyword),
        h("small", {}, pictures ? count(pictures, "picture") : `suggested for ${count(suggested, "picture")}`)),
      button(null, "Find untagged", spread, ".quiet"),
      button(null, "Suggestions", () => (review.firstChild ? fill(review) : suggest(review, keyword)), ".quiet"),
      own + suggested > 0 && renameButton(keyword, {
        kind: "keyword",
        getMergeWarning: (to) => getMergeWarning({ collection, keyword, to }),
        rename: (to) => renameKeyword({ collection, keyword, to }, again),
        remove: () => send("DELETE", `keywords?${queryString({ collection, keyword })}`),
        done: again,
      })), review);
  };
  let total = 0;
  const list = await paged("ul.vocabulary", async (offset) => {
    const reply = await get("keywords", { collection, offset, limit: AT_ONCE }, signal);
    ({ total } = reply);
    return { total, items: reply.keywords.map(row) };
  });
  if (!total) return h("p.lead", {}, "No picture has a keyword yet. Give a few some, and they spread to those alike.");
  const download = (kind, label) =>
    h("a.button", { href: addExpectedUser(`/export/keywords.${kind}?${queryString({ collection })}`), download: true },
      icon("download"), label);
  return [h("div.row.lead", {}, h("p", {}, count(total, "keyword")), download("csv", "Yours as CSV"),
    download("zip", "As XMP")), list];
}

async function getMergeWarning(request) {
  const { merged, existing } = await send("POST", "keywords/rename", { ...request, dry_run: true });
  return merged ? `“${request.to}” is on ${count(existing, "picture")} already. The two become one keyword.` : null;
}

async function renameKeyword(request, reloadView) {
  const { pictures, merged, undo } = await send("POST", "keywords/rename", request);
  offerUndo(`${merged ? "Merged" : "Renamed"} on ${count(pictures, "picture")}.`,
    { path: "keywords/rename", undo, oldName: request.keyword, reloadView });
}

const suggest = guarded(async (element, keyword) => {
  const wanted = { collection: search.query.collections, keyword, limit: CANDIDATES };
  const { pictures } = await get("keywords/candidates", wanted);
  const settle = guarded(async (ids, changes) => {
    await editKeywords(ids, changes);
    await suggest(element, keyword);
  });
  const confirm = (...ids) => settle(ids, { add: [{ text: keyword }] });
  const card = (picture) => h("li", {},
    h("span.cover", {}, h("img", { src: pictureUrl(picture.id, "thumbnail"), alt: nameOf(picture) })),
    h("div.titled", {}, h("small.words", {}, `${Math.round(picture.suggestion.weight * 100)}%`),
      tool("check", `Confirm for ${nameOf(picture)}`, () => confirm(picture.id)),
      tool("close", `Dismiss for ${nameOf(picture)}`, () => settle([picture.id], { dismiss: [keyword] }))));
  fill(element, pictures.length ? [h("ul.groups", {}, pictures.map(card)),
    button("check", "Confirm all of these", () => confirm(...pictures.map(({ id }) => id)))]
    : h("p.hint", {}, "It is suggested for no other picture."));
});
