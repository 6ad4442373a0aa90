import { command } from "../core/api.js";
import { boot } from "../core/boot.js";
import { h } from "../core/dom.js";
import { button, callout, confirmed } from "../core/widgets.js";

const CONSEQUENCE =
  "Agents’ commands then run unasked, with the rights of the server’s account. They can read every user’s data and " +
  "files such as .env, reach any host, and approve their own drafts.";
const ASKING = "Agents ask an admin about each command, and no check runs, until an admin allows shells.";

/**
 * Asks an admin whether agents may run commands unasked.
 * @param {() => unknown} onAllowed
 */
export function allowShells(onAllowed) {
  const question = { title: "Allow shells without a sandbox?", consequence: CONSEQUENCE, label: "Allow shells" };
  confirmed(question, () => command("walls.setShellConsent", { given: true }).then(onAllowed));
}

/**
 * Says that the server has no sandbox, if that is so.
 * @param {Api.Result<"walls.getSettings">["sandbox"] | undefined} sandbox
 * @param {() => unknown} onAllowed
 */
export function noSandboxBanner(sandbox, onAllowed) {
  if (!sandbox?.needsConsent) return null;
  if (sandbox.consentBy) return h("p", { class: "hint" }, `There is no sandbox, and ${sandbox.consentBy} has allowed shells.`);
  const words = h("div", {}, h("strong", {}, "This server has no sandbox"), h("p", { class: "hint" }, ASKING));
  const allow = boot.user.isAdmin && button("Allow shells…", () => allowShells(onAllowed), "small");
  return callout("warning cap-banner", words, h("div", { class: "actions" }, allow));
}
