import { Chat } from "../chat/chat.js";
import { fill, h } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { destination } from "../cto/links.js";
import { recalledItem } from "../cto/memory/recalled-item.js";
import { linkIssueKeys } from "../linear/mentions.js";

const SPEAKERS = { worker: ["Worker", "code"], work: ["Agent", "code"], pane: ["CTO", "compass"], fanout: ["CTO", "compass"] };

const WAITS = { blocked: "Waiting for other work to land", preparing: "Setting the lane up…", queued: "Waiting for its turn" };

export function transcriptPanel({ seat, socket, onRefused, signal }) {
  const content = h("div", { class: "chat" });
  let [live, hadEnded] = [null, undefined];
  let stage;
  let { place } = destination();
  const opened = destination().chat;
  signal.addEventListener("abort", () => live?.close());
  // What an answer recalled may link to an earlier message of this very chat.
  const follow = ({ chat, place, words }) => chat === opened && place && live?.showPlace({ place, words });
  addEventListener("popstate", () => follow(destination()), { signal });
  return {
    content,
    show({ chat: { sessionId, surface, title, ended, delegation } }) {
      stage = delegation?.stage;
      if (ended === hadEnded) return;
      hadEnded = ended;
      live?.close();
      const [name, iconName] = SPEAKERS[surface] ?? [title, "briefcase"];
      live = new Chat({
        socket,
        projectId: seat.project.id,
        sessionId,
        canWrite: seat.canWrite && !ended,
        whyReadOnly: ended ?? "You can read this chat. An owner can let you write in it.",
        draftKey: `draft:${sessionId}`,
        commands: () => [],
        stopClearsQueue: true, // or a queued message would set the worker going again at once
        assistant: () => ({ name, avatar: h("span", { class: "avatar cto neutral" }, icon(iconName)) }),
        recalledItem: (item) => recalledItem(seat, item),
        whyNotStarted: () => WAITS[stage],
        onRefused,
      });
      linkIssueKeys(live.element, seat.project.id, { socket, signal });
      fill(content, live.element);
      if (place) live.showPlace({ place, words: [] });
      place = null;
    },
  };
}
