// Groups of copies, the best first.
import { get, pictureUrl } from "./api.js";
import { button, h, icon, pathText } from "./dom.js";
import { bytes, count, formatList, fullPath, number } from "./format.js";
import { paged } from "./pages.js";
import { search } from "./search.js";

const AT_ONCE = 30;
const KINDS = { best: "Best copy", identical: "Identical", similar: "Resized or edited" };

export async function duplicatesView({ signal, show, again }) {
  const copy = (file) => h("li", {},
    h("button.cover", { onclick: () => show(file.id) },
      h("img", { src: pictureUrl(file.id, "thumbnail"), alt: file.path, loading: "lazy" }),
      h("span.badge", {}, KINDS[file.kind])),
    pathText(file.path, { title: fullPath(file) }),
    h("small", {}, `${number(file.width)} × ${number(file.height)} · ${file.format} · ${bytes(file.size)}`),
    file.annotated.length > 0 && h("small.annotated", {}, icon("tag"),
      `Has ${formatList(file.annotated.map((kind) => (kind === "note" ? "a note" : kind)))}`));
  const group = (each) => h("li", {}, h("h3", {}, count(each.count, "file")),
    h("ul.groups", {}, each.copies.map(copy)));
  let reply;
  const list = await paged("ul.duplicates", async (offset) => {
    reply = await get("duplicates", { collection: search.query.collections, offset, limit: AT_ONCE }, signal);
    return { total: reply.total, items: reply.groups.map(group) };
  });
  const { total, spare, pending } = reply;
  const found = total
    ? `${count(total, "group")}. The spare copies take ${bytes(spare)}. Inkling never deletes a file.`
    : "No duplicates were found.";
  return [
    h("div.row.lead", {}, h("p", { role: "status" }, found),
      pending > 0 && button("refresh", `${count(pending, "picture")} still to compare: refresh`, again, ".accent")),
    list,
  ];
}
