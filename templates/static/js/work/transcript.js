import { Chat } from "../chat/chat.js";
import { fill, h } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { recalledItem } from "../cto/memory/recalled-item.js";
import { linkIssueKeys } from "../linear/mentions.js";

const ENDED = "This chat’s lane was deleted, so it has ended.";

export function transcriptPanel({ seat, socket, onRefused, signal }) {
  const content = h("div", { class: "chat" });
  let [live, hadEnded] = [null, null];
  signal.addEventListener("abort", () => live?.close());
  return {
    content,
    show({ chat: { sessionId, delegation }, lane }) {
      const ended = Boolean(lane.deletedAt);
      if (ended === hadEnded) return;
      hadEnded = ended;
      live?.close();
      live = new Chat({
        socket,
        projectId: seat.project.id,
        sessionId,
        canWrite: seat.canWrite && !ended,
        whyReadOnly: ended ? ENDED : "You can read this chat. An owner can let you write in it.",
        draftKey: `draft:${sessionId}`,
        commands: () => [],
        stopClearsQueue: true, // or a queued message would set the worker going again at once
        assistant: () => ({
          name: delegation ? "Worker" : "Agent",
          avatar: h("span", { class: "avatar cto neutral" }, icon("code")),
        }),
        recalledItem: (item) => recalledItem(seat, item),
        onRefused,
      });
      linkIssueKeys(live.element, seat.project.id, { socket, signal });
      fill(content, live.element);
    },
  };
}
