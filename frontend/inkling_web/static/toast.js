// Passing messages. Errors, and messages with an action such as Undo, stay until they are dismissed or replaced.
import { button, fill, h, icon, tool } from "./dom.js";

const SHOWN_MS = 6000;
const box = h("div.toast", { popover: "manual" });
let timer;

export const dismiss = () => box.isConnected && box.togglePopover(false);

function show(role, name, message, action) {
  clearTimeout(timer);
  dismiss();
  // Whatever lies outside a modal dialog is inert.
  (document.querySelector("dialog[open]") ?? document.body).append(box);
  box.dataset.kind = role;
  const text = h("p", { role });
  const act = action && button(null, action.label, () => { dismiss(); action.run(); }, ".quiet");
  fill(box, icon(name), text, act, tool("close", "Dismiss", dismiss)).showPopover();
  requestAnimationFrame(() => text.append(message)); // a live region speaks only when it changes
}

export function toast(message, action) {
  show("status", "check", message, action);
  if (!action) timer = setTimeout(dismiss, SHOWN_MS);
}

export const complain = (error) => show("alert", "alert", error.message);

/** The same function, with its failures shown to the user. */
export const guarded = (work) => async (...values) => {
  try {
    return await work(...values);
  } catch (error) {
    complain(error);
  }
};
