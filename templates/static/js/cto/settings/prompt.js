import { fill, h, setText } from "../../core/dom.js";
import { tokens } from "../../core/format.js";
import { actionForm, fold } from "../../core/widgets.js";

export function promptSection(seat) {
  const estimate = h("p", { class: "hint" });
  const list = h("div", { class: "folds" });
  let texts = new Map();

  async function refresh() {
    const { sections, records, tokenEstimate } = await seat.call("cto.previewSystemPrompt");
    const parts = [...sections, ...records];
    estimate.textContent = `Exactly what the model is told before the next turn: about ${tokens(tokenEstimate)}.`;
    // The folds are kept where they can be, so that one that is open stays open.
    if (parts.map((part) => part.id).join() !== [...texts.keys()].join()) {
      texts = new Map(parts.map((part) => [part.id, h("pre", { class: "plain", tabIndex: 0 })]));
      fill(
        list,
        parts.map((part) => fold(part.title, texts.get(part.id))),
      );
    }
    for (const part of parts) setText(texts.get(part.id), part.content);
  }

  async function action() {
    await seat.call("cto.runProjectScan");
    await refresh();
    return "The project scan is up to date.";
  }

  const rescan = seat.canWrite && actionForm({ label: "Scan the project again", action, kind: "" });
  return { content: [estimate, list, rescan], refresh };
}
