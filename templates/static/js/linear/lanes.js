import { h, region } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { block } from "../core/widgets.js";
import { link, workUrl } from "../cto/links.js";
import { pullLink, standingTags, tag } from "../work/labels.js";

/** The lanes that were started from an issue. The board knows how they stand, unless they are old. */
export function lanesPart({ board, reading, signal }) {
  const list = region("div", { class: "stack tight", role: "group", "aria-label": "Lanes" });
  const element = block("Work", null, list.element);

  function show({ work }) {
    const lanes = work.map((lane) => {
      const chat = board.entries.find(({ key }) => key === lane.sessionId)?.chat;
      return { ...lane, chat: chat && { ...chat, lastActivityAt: null } };
    });
    element.hidden = !lanes.length;
    list.show(lanes, () => lanes.map((lane) => laneCard(board.project, lane)));
  }

  board.addEventListener("change", () => show(reading.value), { signal });
  return { element, show };
}

function laneCard(project, { sessionId, branch, landedAt, deletedAt, problem, chat }) {
  const ending = landedAt ? tag("Landed", "good") : deletedAt && tag("Deleted");
  const title = link(workUrl(project.id, { chat: sessionId }), branch);
  return h(
    "div",
    { class: "delegation" },
    h("div", { class: "delegation-title" }, icon("branch"), title, ending || (chat && standingTags(chat, project))),
    chat?.lane.pullRequest && h("p", { class: "meta" }, pullLink(chat.lane.pullRequest)),
    problem && h("p", { class: "hint trouble" }, problem),
  );
}
