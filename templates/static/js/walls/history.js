import { revealed } from "../chat/cards/call-detail.js";
import { fill, h } from "../core/dom.js";
import { timeElement } from "../core/format.js";
import { withGitOutput } from "../core/git-output.js";
import { fold } from "../core/widgets.js";
import { payloadView } from "./payload.js";
import { endingOf, isOpen } from "./status.js";

/** The latest outward acts that have ended. */
export function history(seat) {
  const element = h("div", { class: "folds decided" });
  let drawn;
  return {
    element,
    refresh() {
      const ended = seat.walls.requests.filter((each) => !isOpen(each));
      if (drawn === JSON.stringify(ended)) return;
      drawn = JSON.stringify(ended);
      ended.sort((a, b) => b.changedAt.localeCompare(a.changedAt));
      fill(element, ended.length ? ended.map(row) : h("p", { class: "hint" }, "Nothing yet."));
    },
  };
}

function row(request) {
  const { status, decidedBy, changedAt, problem, note } = request;
  const tag = h("span", { class: `tag ${problem ? "caution" : status === "sent" ? "accent" : ""}` }, endingOf(request));
  const unasked = status === "withdrawn" ? "A later draft took its place" : "It needed no yes";
  const who = decidedBy ? `${status === "denied" ? "Denied" : "Approved"} by ${decidedBy}` : unasked;
  return fold(
    [h("span", {}, revealed(request.card.headline)), tag],
    h("p", { class: "meta" }, h("span", {}, who), timeElement(changedAt)),
    problem && h("p", { class: "trouble" }, withGitOutput(problem)),
    note && h("p", { class: "card-note", dir: "auto" }, note),
    payloadView(request),
  );
}
