import { sentence } from "./format.js";

const { dataset } = document.body;
export const DEFAULT_COLLECTION = dataset.collection;
export const USER = dataset.user;
export const LIMITS = {
  uploadBytes: Number(dataset.uploadBytes),
  stages: Number(dataset.stages),
  textCharacters: Number(dataset.textCharacters),
  hitsPerPage: Number(dataset.hitsPerPage),
  collections: Number(dataset.collections),
  picturesPerStage: Number(dataset.picturesPerStage),
  sessionStages: Number(dataset.sessionStages),
};

/** Returns the reply, or throws an error whose message is fit to show. */
export async function send(method, path, body, signal) {
  const isJson = body && !(body instanceof Blob);
  const headers = { "X-Inkling-User": USER, ...(isJson && { "Content-Type": "application/json" }) };
  const options = { method, signal, headers, body: isJson ? JSON.stringify(body) : body };
  const response = await fetch(`/api/${path}`, options).catch(() => {
    throw new Error("Inkling is not answering. Check that it is still running, then try again.");
  });
  if (response.ok) return response.json();
  if (response.status === 401 && USER) location.reload(); // the login has ended; drafts.js keeps unsent input
  const problem = await response.json().catch(() => ({})); // a proxy's error page is not JSON
  const message = sentence(problem.detail ?? `the server answered with error ${response.status}; try again`);
  if (response.status === 412) dispatchEvent(new CustomEvent("userchange", { detail: message }));
  throw Object.assign(new Error(message), { status: response.status });
}

/** Returns `url` for a link, image or form, with the parameter by which the server checks the tab's user. */
export const addExpectedUser = (url) =>
  USER ? `${url}${url.includes("?") ? "&" : "?"}expected_user=${encodeURIComponent(USER)}` : url;

export const queryString = (values) =>
  new URLSearchParams(
    Object.entries(values).flatMap(([name, value]) => [value ?? []].flat().map((each) => [name, each])),
  ).toString();

export const get = (path, values, signal) =>
  send("GET", values ? `${path}?${queryString(values)}` : path, undefined, signal);

export const pictureUrl = (id, part) => addExpectedUser(`/api/pictures/${encodeURIComponent(id)}/${part}`);

export const imageUrl = (image) =>
  image.data ?? (image.id ? pictureUrl(image.id, "thumbnail")
    : addExpectedUser(`/api/uploads/${encodeURIComponent(image.upload)}`));
