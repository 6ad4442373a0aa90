import { h, region } from "../core/dom.js";
import { withoutMarkdown } from "../core/plain-text.js";
import { callout, hint } from "../core/widgets.js";
import { link, workUrl } from "./links.js";

/** What needs a person and has no card in the thread: the CTO's raised hand, and other chats. */
export function waitingBanner(seat, board, signal) {
  const banner = region("div", { role: "status" });
  const line = (title, note, action) =>
    callout("warning cap-banner waiting-banner", h("div", {}, h("strong", {}, title), note && hint(withoutMarkdown(note))), action);
  const open = (url, label) => Object.assign(link(url, label), { className: "button small" });
  const whom = seat.canWrite ? "you" : "a member";
  const draw = () => {
    const hand = seat.raisedHand;
    const chats = board.waiting
      .filter(({ chat }) => chat?.lifecycle.phase === "needs_you")
      .map(({ title, url, chat }) => ({ title, url, note: chat.lifecycle.attentionNote }));
    const [first] = chats;
    banner.show([hand, chats], () => [
      hand && line(`${seat.identity.name} has raised a hand`, `${hand} (A message here lowers it.)`),
      chats.length === 1 && line(`“${first.title}” needs ${whom}`, first.note, open(first.url, "Open the chat")),
      chats.length > 1 && line(`${chats.length} chats need ${whom}`, null, open(workUrl(seat.project.id), "See them")),
    ]);
  };
  seat.addEventListener("hand", draw, { signal });
  board.addEventListener("change", draw, { signal });
  return banner.element;
}
