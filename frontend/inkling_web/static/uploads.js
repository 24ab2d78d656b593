// Pictures from the user's own files.
import { LIMITS, send } from "./api.js";
import { h } from "./dom.js";
import { search } from "./search.js";

const ACCEPT = "image/*,.heic,.heif,.tif,.tiff,.jxl,.dng,.cr2,.cr3,.nef,.arw,.orf,.raf,.rw2,.pef";

const picker = document.body.appendChild(h("input", { type: "file", hidden: true }));

export function chooseFile(then, accept = ACCEPT) {
  Object.assign(picker, { value: "", accept });
  picker.onchange = () => picker.files[0] && then(picker.files[0]);
  picker.click();
}

/**
 * Send a file once, and give a short reference to it. The server also turns it into something that browsers show,
 * and refuses it here, before it joins the search, if `mode` cannot use it.
 */
export async function upload(file, mode, method) {
  document.body.classList.add("uploading");
  try {
    if (file.size > LIMITS.uploadBytes) throw new Error(`It is larger than ${LIMITS.uploadBytes >> 20} MiB.`);
    const stages = [{ mode, method, image: { data: await dataUrl(file) } }];
    const { id } = await send("POST", "sessions", { collection: search.query.collections });
    return (await send("POST", `sessions/${id}/stages`, { stages })).nodes[0].stage.image;
  } catch (error) {
    const reason = error.message.replace(/^Image /, "It ");
    throw new Error(`“${file.name}” was not added. ${reason} Try another picture.`, { cause: error });
  } finally {
    document.body.classList.remove("uploading");
  }
}

const dataUrl = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.onerror = () => reject(new Error("It is a folder, or cannot be read."));
    reader.readAsDataURL(file);
  });
