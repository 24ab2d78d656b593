// The people who have been named.
import { get, send } from "./api.js";
import { clip } from "./clip.js";
import { h } from "./dom.js";
import { offerUndo, renameButton } from "./rename.js";
import { search } from "./search.js";

export async function peopleView({ signal, again }) {
  const { collections: collection } = search.query;
  const { people } = await get("people", { collection }, signal);
  if (!people.length) return h("p.lead", {}, "Nobody has a name yet. Open a picture of someone, and say who it is.");
  const normalizeName = (text) => text.normalize().trim().replaceAll(/\s+/g, " ").toUpperCase();
  const getMergeWarning = (name, newName) => {
    const other = people.find((each) => each.name !== name && normalizeName(each.name) === normalizeName(newName));
    return other ? `${other.name} exists already. The two become one person.` : null;
  };
  const renamePerson = async (name, to) => {
    const { merged, undo } = await send("POST", "people/rename", { collection, name, to });
    offerUndo(merged ? "Merged." : "Renamed.", { path: "people/rename", undo, oldName: name, reloadView: again });
  };
  return h("ul.people", {}, people.map(({ name, picture, box }) => h("li", {},
    h("button.item", { onclick: () => search.add({ mode: "face", text: name }) }, clip(picture, box), name),
    renameButton(name, {
      kind: "person",
      getMergeWarning: (to) => getMergeWarning(name, to),
      rename: (to) => renamePerson(name, to),
      remove: () => send("POST", "people/forget", { collection, name }),
      done: again,
    }))));
}
