export const number = (value) => value.toLocaleString("en");

export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const sentence = (text) => capital(text).replace(/[^.!?]$/, "$&.");

export const nameOf = (picture) =>
  (picture.title || picture.path.split("/").at(-1)) + (picture.page ? `, page ${picture.page + 1}` : "");

/** A photo's time has no zone, so it is shown as written wherever the reader is. */
export const date = (taken, timeStyle) =>
  new Date(`${taken.slice(0, 19)}Z`).toLocaleString(undefined, { dateStyle: "medium", timeStyle, timeZone: "UTC" });

/** Shows only the parts of a picture's date that are known: "1978", not 1 January 1978. */
export function formatTakenDate({ taken, taken_precision: precision }, timeStyle) {
  if (precision === "year") return taken.slice(0, 4);
  if (precision !== "month") return date(taken, precision ? undefined : timeStyle);
  return new Date(taken.slice(0, 7)).toLocaleString(undefined, { year: "numeric", month: "long", timeZone: "UTC" });
}

export const formatList = (items) => new Intl.ListFormat("en").format(items);

export function bytes(size) {
  const power = Math.min(Math.floor(Math.log10(Math.max(size, 1)) / 3), 3);
  return `${(size / 1000 ** power).toFixed(power > 1 ? 1 : 0)} ${["bytes", "kB", "MB", "GB"][power]}`;
}

export const fullPath = ({ root, path }) => (path.includes("://") ? path : `${root.replace(/\/$/, "")}/${path}`);
