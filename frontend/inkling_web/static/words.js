// What is typed or said in the search box. The server reads it, as it does for the chat bot.
import { pictureUrl, send } from "./api.js";
import { h } from "./dom.js";
import { sentence } from "./format.js";
import { search } from "./search.js";
import { toast } from "./toast.js";

const NUMBERED = 120;
const HELP = "Describe the picture, then add clues such as “summer 2019”, “mostly blue”, “like 3”, “not 2” or "
  + "“camera:canon”. “Back” undoes one.";

const localDay = (now) => new Date(now - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);

export async function understand(text, collection, shown = []) {
  return send("POST", "understand", { collection, text, shown, today: localDay(new Date()) });
}

const ACTIONS = {
  search: ({ stages }) => search.addOrThrow(...stages),
  new: ({ stages }) => search.clear(stages),
  combine: ({ combine }) => search.query.at > 1 && search.edit(search.query.at - 1, { combine, keep: null }),
  back: () => (search.query.at > 1 ? search.change({ at: search.query.at - 1 }) : search.clear()),
  more: () => scrollBy({ top: innerHeight * 0.7, behavior: "smooth" }),
  send: ({ pictures }) => pictures.forEach((id) =>
    h("a", { href: pictureUrl(id, "original"), download: true }).click()),
  help: () => toast(HELP),
};

let turn = Promise.resolve();

/** In the order given, however long the server takes over each. */
export function say(text) {
  const obey = async () => {
    const { feed, query } = search;
    const shown = Array.from({ length: NUMBERED }, (_, n) => feed?.at(n)?.id).filter(Boolean);
    const reply = await understand(text, query.collections, shown);
    if (reply.action === "combine" && search.query.at < 2) {
      throw new Error("Add another clue after that, as in “only those, with a dog”.");
    }
    ACTIONS[reply.action](reply);
    if (reply.stages.some((stage) => stage.mode !== "text") || reply.said.includes("(no ")) toast(sentence(reply.said));
  };
  document.body.classList.add("uploading");
  const done = turn.then(obey).finally(() => document.body.classList.remove("uploading"));
  turn = done.catch(() => {});
  return done;
}
