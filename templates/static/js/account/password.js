import { boot } from "../core/boot.js";
import { h } from "../core/dom.js";
import { Outcome, hint } from "../core/widgets.js";

export function passwordSection() {
  const outcome = new Outcome();
  if (location.hash === "#password-saved") {
    outcome.show("Your password is saved.");
    history.replaceState(null, "", location.pathname);
  }
  const state = boot.hasPassword
    ? `You sign in as ${boot.user.name}, with your password.`
    : "You have no password, so a new browser needs a pairing code, or a link from the server.";
  const link = h("a", { class: "button", href: "/account/password" }, `${boot.hasPassword ? "Change" : "Set a"} password`);
  return [hint(state), h("div", { class: "actions" }, link, outcome.element)];
}
