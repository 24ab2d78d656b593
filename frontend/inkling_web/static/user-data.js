// Export and import of everything that users have typed.
import { addExpectedUser, send } from "./api.js";
import { button, h, icon } from "./dom.js";
import { count } from "./format.js";
import { closePopover } from "./popover.js";
import { guarded, toast } from "./toast.js";
import { chooseFile } from "./uploads.js";

const FORMAT_PREFIX = "inkling-user-data-";

/** Returns the JSON documents in `file`. Throws if it is not a complete export, before anything is imported. */
async function readPages(file) {
  const pages = (await file.text()).trim().split(/\n(?=\{)/);
  let lastPage;
  for (const [index, page] of pages.entries()) {
    try {
      lastPage = JSON.parse(page);
    } catch (error) {
      throw new Error(`“${file.name}” is not a complete export: page ${index + 1} is not JSON.`, { cause: error });
    }
    if (!String(lastPage?.format).startsWith(FORMAT_PREFIX)) throw new Error(`“${file.name}” is not an export.`);
  }
  if (lastPage.next) throw new Error(`“${file.name}” is truncated: its last page is missing.`);
  return pages;
}

const importFile = guarded(async (file) => {
  closePopover();
  document.body.classList.add("uploading");
  const reports = [];
  try {
    for (const page of await readPages(file)) reports.push(await send("POST", "user-data", new Blob([page])));
  } catch (error) {
    if (!reports.length) throw error;
    const progress = `The import stopped after ${count(reports.length, "page")}; repeating it adds nothing twice.`;
    throw new Error(`${error.message} ${progress}`, { cause: error });
  } finally {
    document.body.classList.remove("uploading");
  }
  const sumReports = (getValue) => reports.reduce((sum, report) => sum + getValue(report), 0);
  const unmatchedCount = sumReports(({ unmatched }) => unmatched.length);
  toast(`Imported: ${count(sumReports(({ matched }) => matched), "picture")} found, `
    + `${count(sumReports(({ searches }) => searches), "saved search", "saved searches")} added.`
    + (unmatchedCount ? ` The data of ${count(unmatchedCount, "picture")} not found is kept under Unattached.` : ""));
});

export const createUserDataControls = () => [
  h("h3", {}, "Notes, keywords, names and saved searches"),
  h("div.row", {},
    h("a.button", { href: addExpectedUser("/export/user-data"), download: true }, icon("download"), "Export"),
    button("plus", "Import", () => chooseFile(importFile, ".jsonl,.json"))),
];
