import { fill, h, setText } from "../../core/dom.js";
import { counted, tokens } from "../../core/format.js";
import { actionForm, field, fold, hint } from "../../core/widgets.js";

const OCCASIONS = {
  "The thread": {},
  "The thread, when drafting": { drafting: true },
  "A pane": { lifecycle: "pane" },
  "A fan-out": { lifecycle: "fanout" },
};

export function promptSection(seat) {
  const estimate = hint();
  const list = h("div", { class: "folds prompt-sources" });
  const choices = Object.keys(OCCASIONS).map((name) => h("option", {}, name));
  const occasion = h("select", { onchange: () => refresh().catch((error) => setText(estimate, error.message)) }, choices);
  const chooser = Object.assign(field("For", occasion), { hidden: true });
  let views = new Map();

  async function refresh() {
    const asked = occasion.value;
    const { sections, project, orchestration, records, tokenEstimate } = await seat.call("cto.previewSystemPrompt", OCCASIONS[asked]);
    if (asked !== occasion.value) return;
    const parts = [...sections, ...project, ...orchestration, ...records];
    chooser.hidden = !orchestration.length;
    estimate.textContent = `Exactly what the model is told before the next turn: about ${tokens(tokenEstimate)}.`;
    // The folds are kept where they can be, so that one that is open stays open.
    if (parts.map((part) => part.id).join() !== [...views.keys()].join()) {
      views = new Map(parts.map((part) => [part.id, sourceView(part.title)]));
      fill(
        list,
        [...views.values()].map((view) => view.element),
      );
    }
    for (const part of parts) views.get(part.id).show(part);
  }

  async function action() {
    await seat.call("cto.runProjectScan");
    await refresh();
    return "The project scan is up to date.";
  }

  const rescan = seat.canWrite && actionForm({ label: "Scan the project again", action, kind: "" });
  return { content: [chooser, estimate, list, rescan], refresh };
}

function sourceView(title) {
  const [text, cutText] = [0, 1].map(() => h("pre", { class: "plain", tabIndex: 0 }));
  const [measure, mark, cutNote] = [h("span", { class: "hint" }), h("span", { class: "tag caution" }, "Cut"), hint()];
  const cutPart = h("div", { class: "stack tight cut" }, cutNote, cutText);
  return {
    element: fold([h("span", { class: "source-title" }, title), mark, measure], cutPart, text),
    show({ content, size, cut, wholeSize }) {
      setText(text, content);
      setText(measure, counted(size, "character"));
      mark.hidden = cutPart.hidden = !cut;
      setText(cutNote, `In full it has ${counted(wholeSize, "character")}. These lines are left out or cut short, and below them is what is sent.`);
      setText(cutText, cut ?? "");
    },
  };
}
