import { boot } from "../core/boot.js";
import { h } from "../core/dom.js";
import { counted, percent, shortTime } from "../core/format.js";
import { keep, recall } from "../core/storage.js";
import { button, callout, iconButton } from "../core/widgets.js";

/** Why messages do not run, or soon won't. There is no banner while nothing is held and this person has room. */
export function capBanner(seat, { openCaps, onDismiss }) {
  const { caps, heldMessages } = seat.caps;
  const fullestFirst = caps.toSorted((a, b) => b.share - a.share);
  const own = fullestFirst.find((cap) => [null, boot.user.name].includes(cap.user));
  const banner = (kind, title, reason, dismiss) => {
    const words = h("div", {}, h("strong", {}, title), h("p", { class: "hint" }, reason));
    const controls = [
      button("See caps", openCaps, "small"),
      dismiss && iconButton("close", "Dismiss the warning", dismiss),
    ];
    return callout(`${kind} cap-banner`, words, h("div", { class: "actions" }, controls));
  };
  if (heldMessages) {
    const cap = [own, ...fullestFirst].find((each) => each?.state === "reached");
    return banner("danger", `A spending cap holds ${counted(heldMessages, "message")}`, wayOut(cap));
  }
  if (own?.state === "reached") return banner("danger", "New messages will be held", wayOut(own));
  if (own?.state !== "warning") return null;
  // A monthly warning would otherwise stay for weeks. It comes back with a new limit or a new period.
  const [key, warning] = [`dismissed-cap:${seat.project.id}`, `${own.label} ${own.resetsAt}`];
  if (recall(key) === warning) return null;
  const dismiss = () => {
    keep(key, warning);
    onDismiss();
  };
  const outlook = `At 100%, messages are held. It resets ${shortTime(own.resetsAt)}.`;
  return banner("warning", `${percent(own.share)} of the ${own.label} is used`, outlook, dismiss);
}

/** Members can't see each other's server-wide caps, so the one that holds a message may be unknown. */
function wayOut(cap) {
  if (!cap) return "A member’s server-wide cap is used up. An admin can raise it.";
  const keeper = cap.scope === "project" ? "An owner" : "An admin";
  return `The ${cap.label} is used up. ${keeper} can raise it, or it resets ${shortTime(cap.resetsAt)}.`;
}
