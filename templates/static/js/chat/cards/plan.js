import { h } from "../../core/dom.js";
import { withCode } from "../../core/format.js";
import { Outcome, button, field, fold } from "../../core/widgets.js";

export const plan = {
  name: "Plan",
  icon: "list",
  title: ({ questions }) => questions[0].question,

  asking({ description }, respond) {
    if (!respond) return planText(description);
    const outcome = new Outcome();
    const note = h("textarea", { rows: 1, dir: "auto", placeholder: "What to change, or to keep in mind" });
    const send = (response) => respond("chat.respondToInput", { ...response, responseText: note.value });
    const revise = () => {
      if (note.value.trim()) return send({ answers: { plan: "revise" } });
      note.focus();
      throw new Error("Say in the note what should change.");
    };
    note.oninput = () => outcome.show();
    return [
      planText(description),
      field("Note", note),
      h(
        "div",
        { class: "actions" },
        button("Approve", () => outcome.of(() => send({ answers: { plan: "approve" } })), "primary"),
        button("Ask for changes", () => outcome.of(revise)),
        button("Decline", () => outcome.of(() => send({ decision: "decline" })), "quiet"),
        outcome.element,
      ),
    ];
  },

  settled({ description }, { answers }) {
    const [choice] = answers.plan ?? [];
    return {
      verdict: { approve: "Plan approved", revise: "Changes requested" }[choice] ?? "Plan declined",
      agreed: choice === "approve",
      content: fold("The plan", planText(description)),
    };
  },
};

/** A plan arrives as Markdown source. Its headings, bold and code are picked out, and all of it stays text. */
function planText(source) {
  const prose = (text) =>
    text
      .replace(/^#{1,6} +(.+)$/gm, (_, heading) => `**${heading.replaceAll("**", "")}**`)
      .split(/\*\*(.+?)\*\*/)
      .map((part, at) => (at % 2 ? h("strong", {}, withCode(part)) : withCode(part)));
  const pieces = source.trim().split(/^```.*\n([^]*?)^```$\n?/m);
  const content = pieces.map((piece, at) => (at % 2 ? h("pre", { class: "plain" }, piece) : prose(piece)));
  return h("div", { class: "plan", dir: "auto" }, content);
}
