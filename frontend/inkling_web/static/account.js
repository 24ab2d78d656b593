// Who is logged in: their API tokens, and the way out.
import { USER, addExpectedUser, get, send } from "./api.js";
import { button, field, fill, form, h, tool } from "./dom.js";
import { FieldDraft } from "./drafts.js";
import { date } from "./format.js";
import { popover } from "./popover.js";
import { guarded } from "./toast.js";

/** Covers the page once the browser is logged in as another user, who must not see or use what it holds. */
export function watchUserChange() {
  addEventListener("userchange", ({ detail: message }) => {
    const dialog = h("dialog.user-change", { closedby: "none", "aria-labelledby": "user-change-title" },
      h("div.blank", { role: "alert" }, h("h2", { id: "user-change-title" }, "The user has changed"),
        h("p", {}, message),
        h("p", {}, "Requests from this tab are refused. Unsaved text is kept for the user who typed it."),
        h("a.button.primary", { href: "/" }, "Continue")));
    dialog.addEventListener("close", () => dialog.showModal());
    document.title = "Inkling";
    document.body.appendChild(dialog).showModal();
  }, { once: true });
}

function createLogoutForm() {
  const logOut = guarded(async (element) => {
    await get("account"); // reports a change of user on the page, which a refused form cannot
    element.submit();
  });
  const element = form(logOut, Object.assign(button(null, "Log out"), { type: "submit" }));
  return Object.assign(element, { method: "post", action: addExpectedUser("/logout") });
}

export function accountButton() {
  if (!USER) return null;
  const anchor = tool("user", `Account of ${USER}`, guarded(show), { "aria-haspopup": "dialog" });
  async function show() {
    const [list, shown] = [h("ul.menu"), h("div.stack", { role: "status" })];
    const label = h("input", { required: true, maxlength: 200, placeholder: "What it is for" });
    const labelDraft = new FieldDraft(label, "token-label");
    const load = async () => fill(list, (await get("tokens")).tokens.map((token) =>
      h("li", {}, h("span.item", {}, token.label, h("small", {}, date(token.made))),
        tool("trash", `Revoke ${token.label}`, guarded(() => send("DELETE", `tokens/${token.id}`).then(load))))));
    const make = guarded(async () => {
      const { secret } = await labelDraft.submit((text) => send("POST", "tokens", { label: text }));
      fill(shown, h("p.hint", {}, "Copy it now: it cannot be shown again."), h("code.secret", {}, secret));
      await load();
    });
    const panel = popover(anchor, USER, list,
      form(make, field("New API token", label), h("button.button", { type: "submit" }, "Make")), shown,
      createLogoutForm());
    if (panel) await load();
  }
  return anchor;
}
