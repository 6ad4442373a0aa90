import { h } from "../../core/dom.js";
import { withCode } from "../../core/format.js";
import { Outcome, button, field, fold } from "../../core/widgets.js";
import { callDetail, revealed } from "./call-detail.js";

const VERDICTS = { accepted: "Allowed", declined: "Declined", cancelled: "Declined and stopped" };

export const approval = {
  name: "Approval",
  icon: "shield",
  title: ({ wall }) => (wall ? "Held for a yes" : "Approval needed"),

  asking({ description, detail, sessionScope, wall, sandboxed }, respond) {
    const call = [h("p", { class: "card-text" }, withCode(revealed(description))), callDetail(detail)];
    if (!respond) return call;
    const outcome = new Outcome();
    const note = h("textarea", { rows: 1, dir: "auto", placeholder: "A word to the model" });
    const choice = (label, decision, kind) =>
      button(label, () => outcome.of(() => respond("chat.approve", { decision, responseText: note.value })), kind);
    return [
      call,
      field("Note (optional)", note),
      h(
        "div",
        { class: "actions decisions" },
        choice("Allow", "accept", "primary"),
        !wall && choice("Allow for this session", "accept_for_session"),
        choice("Decline", "decline"),
        choice("Decline and stop", "cancel"),
      ),
      h(
        "p",
        { class: "hint" },
        wall
          ? `A yes covers this one call.${sandboxed ? " It still runs in the sandbox, which may stop it." : ""}`
          : `If allowed for the session, this chat won’t ask again about ${revealed(sessionScope)}.`,
      ),
      outcome.element,
    ];
  },

  settled: ({ description, detail, sessionScope }, { resolution, forSession }) => ({
    verdict: forSession ? "Allowed for this session" : VERDICTS[resolution],
    agreed: resolution === "accepted",
    content: fold(
      h("span", {}, withCode(revealed(description))),
      callDetail(detail),
      forSession && h("p", { class: "hint" }, `This chat won’t ask again about ${revealed(sessionScope)}.`),
    ),
  }),
};
