// A list that the server gives a page at a time.
import { button, h } from "./dom.js";
import { guarded } from "./toast.js";

/** `fetch` takes an offset and gives {total, items}, whose items are elements. */
export async function paged(selector, fetch) {
  const list = h(selector);
  const load = async () => {
    more.hidden = true;
    const { total, items } = await fetch(list.children.length);
    list.append(...items);
    more.hidden = list.children.length >= total;
  };
  const more = button(null, "Show more", guarded(load));
  await load();
  return h("div.stack", {}, list, more);
}
