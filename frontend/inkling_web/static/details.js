// All that is known about a picture, and the user's own note on it.
import { pictureUrl } from "./api.js";
import { h, icon, pathText } from "./dom.js";
import { bytes, capital, formatTakenDate, fullPath, number } from "./format.js";
import { keywordList } from "./keywords.js";
import { createNoteForms } from "./notes.js";

export const section = (title, ...content) => h("section", {}, h("h3", {}, title), content);

export const details = (picture) => [
  section("Details", facts(picture)),
  section(picture.files.length > 1 ? `${picture.files.length} files` : "File",
    h("ul.files", {}, picture.files.map((file) => fileRow(picture, file)))),
  section("Keywords", keywordList(picture)),
  section("Your note", createNoteForms(picture)),
];

function facts(picture) {
  const { taken, width, height, rating, latitude, longitude, annotations } = picture;
  const written = new Map();
  const shownElsewhere = ({ source, field: name }) => source === "user" || source === "face" || name === "keyword";
  for (const { field: name, text, source } of annotations.filter((each) => !shownElsewhere(each))) {
    const label = source === "ocr" ? "Text" : capital(name);
    written.set(label, (written.get(label) ?? new Set()).add(text));
  }
  const degrees = (value, sides) => `${Math.abs(value).toFixed(5)}° ${sides[value < 0 ? 1 : 0]}`;
  const rows = [
    ["Taken", taken && formatTakenDate(picture, "short")],
    ["Size", `${number(width)} × ${number(height)}`],
    ...[...written].map(([label, texts]) => [label, [...texts].join(", ")]),
    ["Rating", rating && (rating < 0 ? "Rejected" : `${rating} of 5`)],
    ["Place", latitude != null && longitude != null && `${degrees(latitude, "NS")}, ${degrees(longitude, "EW")}`],
  ];
  return h("dl", {}, rows.filter(([, text]) => text).map(([label, text]) => [h("dt", {}, label), h("dd", {}, text)]));
}

function fileRow(picture, file) {
  const away = !file.available && (file.path.includes("://") ? "on the web" : "offline");
  const about = [file.format, bytes(file.size), file.page && `page ${file.page + 1}`, away];
  const href = pictureUrl(picture.id, `original?file=${file.id}`);
  return h("li", {},
    h("div", {}, pathText(fullPath(file)), h("small", {}, about.filter(Boolean).join(" · "))),
    file.available && h("a.tool", { href, download: true, title: "Download", "aria-label": `Download ${file.path}` },
      icon("download")));
}
