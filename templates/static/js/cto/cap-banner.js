import { boot } from "../core/boot.js";
import { h } from "../core/dom.js";
import { counted, shortTime } from "../core/format.js";
import { button, callout } from "../core/widgets.js";

/** Why messages do not run. There is no banner while nothing is held and this person has room. */
export function capBanner({ caps, heldMessages }, openUsage) {
  const reached = caps.filter((cap) => cap.state === "reached");
  const own = reached.find((cap) => [null, boot.user.name].includes(cap.user));
  if (!own && !heldMessages) return null;
  const cap = own ?? reached[0];
  const title = heldMessages ? `A spending cap holds ${counted(heldMessages, "message")}` : "New messages will be held";
  const keeper = cap?.scope === "project" ? "An owner" : "An admin";
  const reason = cap
    ? `The ${cap.label} is used up. ${keeper} can raise it, or it resets ${shortTime(cap.resetsAt)}.`
    : "A member’s server-wide cap is used up. An admin can raise it.";
  const words = h("div", {}, h("strong", {}, title), h("p", { class: "hint" }, reason));
  return callout("warning cap-banner", words, button("Open usage", openUsage, "small"));
}
