// Puts the components together.
import { accountButton, watchUserChange } from "./account.js";
import { fill, hasModifier } from "./dom.js";
import { journal } from "./journal.js";
import { modes } from "./modes.js";
import { Pad } from "./pad.js";
import { mountResults } from "./results.js";
import { savedButton } from "./saved.js";
import { search } from "./search.js";
import { mountSearchbar } from "./searchbar.js";
import { libraryButton, status } from "./status.js";
import { themeButton } from "./theme.js";
import { mountTrail } from "./trail.js";
import { createUnsavedButton } from "./unsaved.js";
import { Viewer } from "./viewer.js";

const part = (id) => document.getElementById(id);

/** What can be done with a picture, in the grid and in the viewer. */
const actions = {
  view: (index, how) => viewer.open(index, how),
  focus: (index) => grid.focus(index),
  show: (id) => viewer.openAlone(id),
  searchBy: (mode, { id }, box, method) => search.add({ mode, method, image: { id }, box }),
  async drawOver({ id }) {
    await pad.drawOver({ id });
    if (journal.picture) journal.leaveViewer(); // it was underneath already, so the search has not moved on
  },
};
const pad = new Pad(part("pad"));
const grid = mountResults(part("results"), actions);
const viewer = new Viewer(actions);
mountSearchbar(part("searchbar"), pad);
mountTrail(part("trail"), pad);
fill(part("corner"), createUnsavedButton(actions), savedButton(), libraryButton(), themeButton(), accountButton());
watchUserChange();

part("home").addEventListener("click", (event) => {
  if (hasModifier(event)) return;
  event.preventDefault();
  search.clear();
});
document.querySelector(".skip").addEventListener("click", (event) => {
  event.preventDefault();
  if (search.feed?.total) grid.focus(0);
});
new ResizeObserver(() => document.body.style.setProperty("--top", `${part("top").offsetHeight}px`))
  .observe(part("top"));

// Which methods are on depends on the collections. If asking fails, the next results ask again.
let described = null;
function describeModes() {
  const { collections } = search.query;
  const state = JSON.stringify([collections, status.chosen.map(({ searchable }) => Object.keys(searchable))]);
  if (described === state) return;
  described = state;
  modes.load(collections).catch(() => (described = null));
}
search.on("results", describeModes);
status.on("change", describeModes);

await journal.start();
status.startPolling();
