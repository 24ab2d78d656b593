// The faces in one picture, to search for and to name; and the switch for the whole mode.
import { get, queryString, send } from "./api.js";
import { clip } from "./clip.js";
import { button, fill, form, h, tool } from "./dom.js";
import { FieldDraft } from "./drafts.js";
import { nameOf } from "./format.js";
import { modes } from "./modes.js";
import { closePopover } from "./popover.js";
import { ScopeControl } from "./scope.js";
import { search } from "./search.js";
import { guarded, toast } from "./toast.js";

const [WAITS, WAIT_MS] = [60, 500];

export async function faceList(picture) {
  const { id } = picture;
  const list = h("ul.faces");
  const scopeControl = new ScopeControl(picture, "Who sees the names that you give");
  const ask = (method, path, body) =>
    guarded(async () => show(await send(method, `pictures/${id}/faces/${path}`, body)))();
  const row = ({ box, name, confirmed, denied }, n) => {
    const find = h("button", {
      "aria-label": `Find face ${n + 1}`, title: "Find this person",
      onclick: () => search.add({ mode: "face", image: { id }, box }),
    }, clip(id, box));
    if (confirmed) {
      return h("li", {}, find, h("strong", {}, name),
        tool("close", `Take the name ${name} away`, () => ask("POST", "clear", { box })));
    }
    if (name) {
      return h("li", {}, find, h("span", {}, `${name}?`),
        tool("check", `This is ${name}`, () => ask("PUT", "name", { box, name, scope: scopeControl.scope })),
        tool("close", `This is not ${name}`, () => ask("POST", "deny", { box, name, scope: scopeControl.scope })));
    }
    const draftKey = `face:${id}:${box}`;
    const input = h("input", {
      required: true, maxlength: 200, "aria-label": `Name of face ${n + 1}`,
      placeholder: denied.length ? `Not ${denied.join(", ")}. Who?` : "Who is this?",
    });
    const saveName = (text) =>
      send("PUT", `pictures/${id}/faces/name`, { box, name: text, scope: scopeControl.scope });
    const draft = new FieldDraft(input, draftKey, { label: `Name of a face in ${nameOf(picture)}`, picture: id });
    return h("li", {}, find, form(guarded(async () => show(await draft.submit(saveName))), input));
  };
  const createUnconfirmedRow = (name) => h("li", {},
    h("span.words", {}, `${name}?`, h("small", {}, "Not found after an edit. Give a face this name, or remove it.")),
    tool("trash", `Remove the name ${name}`, () => ask("DELETE", `unconfirmed?${queryString({ name })}`)));
  const show = ({ faces, unconfirmed }) => fill(list, faces.map(row), unconfirmed.map(createUnconfirmedRow));
  const reply = await get(`pictures/${id}/faces`).catch(() => null); // it may not be indexed for faces
  if (!reply?.faces.length && !reply?.unconfirmed.length) return null;
  return h("div.stack", {}, show(reply), scopeControl.element);
}

export function faceSwitch() {
  if (!modes.named("face")) return null;
  const on = modes.isOn("face");
  const { collections } = search.query;
  const isUnchanged = () => modes.isOn("face") === on && collections === search.query.collections;
  const set = guarded(async () => {
    const change = { [on ? "off" : "on"]: ["face"] };
    closePopover();
    for (const name of collections) await send("PATCH", `collections/${encodeURIComponent(name)}/methods`, change);
    if (eraseNames.checked) await send("POST", "people/forget-all", { collection: collections });
    toast(on ? "Faces are being turned off and erased." : "Faces are on. Each picture is now looked at once more.");
    // The indexer may have other work to finish first.
    for (let tries = 0; tries < WAITS && isUnchanged(); tries++) {
      await new Promise((resolve) => setTimeout(resolve, tries && WAIT_MS));
      await modes.load(collections);
    }
  });
  const eraseNames = h("input", { type: "checkbox" });
  const confirm = () => fill(element,
    h("p", {}, "This erases every stored face. The names that you gave are kept, and return when faces are on again."),
    h("label.choice", {}, eraseNames, h("span", {}, "Erase the names too, for good")),
    button("trash", "Turn off and erase", set)).lastChild.focus();
  const element = h("div.stack", {},
    !on && h("p.hint", {}, "Inkling can find people by their faces. Nothing leaves this server."),
    button("face", on ? "Turn faces off" : "Turn faces on", on ? confirm : set));
  return element;
}
