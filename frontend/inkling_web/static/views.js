// What can stand in the place of the grid: the overview, the duplicates, the people and the keywords.
import { button, fill, h, icon } from "./dom.js";
import { modes } from "./modes.js";
import { createOrphansView, orphans } from "./orphans.js";
import { search } from "./search.js";
import { duplicatesView } from "./view-duplicates.js";
import { keywordsView } from "./view-keywords.js";
import { overviewView } from "./view-overview.js";
import { peopleView } from "./view-people.js";

const VIEWS = {
  overview: { name: "Overview", make: overviewView, offered: () => true },
  people: { name: "People", make: peopleView, offered: () => !search.query.at && modes.isOn("face") },
  keywords: { name: "Keywords", make: keywordsView, offered: () => !search.query.at },
  duplicates: { name: "Duplicates", make: duplicatesView, offered: () => !search.query.at },
  orphans: {
    name: "Unattached",
    make: createOrphansView,
    offered: () => !search.query.at && (orphans.total > 0 || search.query.view === "orphans"),
  },
};

/** On a phone the tabs overflow. Unlike `scrollIntoView`, this never scrolls the page. */
function scrollToTab(tab) {
  const [tabBox, listBox] = [tab, tab.parentElement].map((element) => element.getBoundingClientRect());
  tab.parentElement.scrollLeft += Math.max(tabBox.right - listBox.right, 0) + Math.min(tabBox.left - listBox.left, 0);
}

export function viewTabs() {
  const tabs = Object.entries({ "": { name: "Pictures", offered: () => true },
    ...VIEWS }).map(([view, { name, offered }]) =>
    [button(null, name, () => search.change({ view: view || null }), ".quiet"), view || null, offered]);
  const update = () => tabs.forEach(([tab, view, offered]) => {
    Object.assign(tab, { hidden: !offered(), ariaPressed: view === (search.query.view ?? null) });
    if (view === (search.query.view ?? null)) requestAnimationFrame(() => scrollToTab(tab));
  });
  search.on("query", update);
  modes.on("change", update);
  orphans.on("change", update);
  return h("div.segments.tabs", { role: "group", "aria-label": "View" }, tabs.map(([tab]) => tab));
}

export function viewArea(actions) {
  const element = h("div.view", { hidden: true });
  let showing = null;
  async function show() {
    showing?.abort();
    const { signal } = (showing = new AbortController());
    const hasContent = search.feed?.total || search.query.view === "orphans"; // they outlast the last picture
    const view = hasContent && Object.hasOwn(VIEWS, search.query.view) && VIEWS[search.query.view];
    Object.assign(element, { hidden: !view, ariaBusy: Boolean(view) });
    if (!view) return fill(element);
    if (!element.firstChild) fill(element, h("p.hint", { role: "status" }, "Looking through the pictures…"));
    const content = await view.make({ ...actions, signal, again: show })
      .catch((error) => h("p.note", { role: "alert" }, icon("alert"), error.message));
    if (!signal.aborted) fill(element, content).ariaBusy = false;
  }
  search.on("results", (how) => {
    if (!how.reloaded) fill(element);
    if (!how.live) show();
  });
  return element;
}
