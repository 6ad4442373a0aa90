import { fill, h } from "../../core/dom.js";
import { timeElement } from "../../core/format.js";
import { withoutMarkdown } from "../../core/plain-text.js";
import { actionForm, fold } from "../../core/widgets.js";
import { connectionLine } from "../../linear/settings/connection-line.js";
import { orchestrationSwitch } from "../../orchestration/switch.js";
import { projectBlock } from "./project.js";

export function setupSection(seat, afterReset) {
  const history = h("ol", { class: "sessions" });
  const linear = connectionLine(seat);
  const orchestration = orchestrationSwitch(seat);
  const project = seat.isOwner ? projectBlock(seat.project) : null;
  const reset = async () => {
    await seat.call("cto.resetOnboarding");
    afterReset();
  };
  const explanation = h(
    "p",
    { class: "hint" },
    "Go through the first card and the opening turn again. The thread and memory stay.",
  );
  const rerun = actionForm({ label: "Re-run setup", action: reset, kind: "" }, explanation);
  return {
    content: [
      project?.element,
      seat.canWrite && rerun,
      fold("Session history", history),
      orchestration.element,
      linear.element,
    ],
    refresh() {
      rerun.hidden = seat.needsSetup;
      const entries = seat.state.recentSessions.map(({ createdAt, summary }) =>
        h("li", {}, timeElement(createdAt), h("p", {}, withoutMarkdown(summary))),
      );
      fill(
        history,
        entries.length ? entries : h("li", { class: "hint" }, "An entry is added at each compaction and model switch."),
      );
      project?.refresh();
      linear.refresh();
      return orchestration.refresh();
    },
  };
}
