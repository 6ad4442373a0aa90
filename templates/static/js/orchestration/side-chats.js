import { h } from "../core/dom.js";
import { asArguments } from "../core/field-errors.js";
import { shortTime } from "../core/format.js";
import { actionForm, block, button, field, openModal } from "../core/widgets.js";
import { navigate, workUrl } from "../cto/links.js";
import { kindOf, tag } from "../work/labels.js";
import { Rows, chatLink, intro, meta, row } from "./parts.js";

const ABOUT =
  "A pane is a chat with the CTO for one big job. A fan-out is a sub-agent that the CTO starts for one task. " +
  "Both report to the thread when they end.";

export function sideChatsPanel({ seat, status }) {
  const draw = (chat) => {
    const { sessionId, title, startedAt, closedAt } = chat;
    const when = shortTime(closedAt ?? startedAt);
    return row(chatLink(seat, sessionId, title), meta(closedAt ? tag("Ended") : tag("Open", "accent"), kindOf(chat), when));
  };
  const rows = new Rows({ label: "Panes and fan-outs", empty: "None yet.", draw });
  const bounds = boundsForm(seat, status);
  return {
    content: [intro(ABOUT, seat.canWrite && button("Open a pane", () => openPane(seat), "primary")), rows.element, bounds.element],
    read: () => seat.call("cto.listSideChats"),
    show({ chats }) {
      rows.show(chats);
      bounds.show();
    },
  };
}

function openPane(seat) {
  const title = h("input", { required: true, maxLength: 200, dir: "auto", placeholder: "Plan the move to PostgreSQL" });
  const task = h("textarea", { rows: 4, dir: "auto" });
  asArguments({ title, task });
  async function action() {
    const { sessionId } = await seat.call("cto.openPane", { title: title.value, task: task.value.trim() || null });
    navigate(workUrl(seat.project.id, { chat: sessionId }));
  }
  openModal("Open a pane", () => actionForm({ label: "Open", action }, field("The job", title), field("First message (optional)", task)));
}

function boundsForm(seat, status) {
  const number = (max) => h("input", { type: "number", required: true, min: 1, max });
  const [count, depth] = [number(16), number(4)];
  asArguments({ maxFanOuts: count, maxDepth: depth });
  const action = async () => {
    await status.change("orchestration.updateSettings", { maxFanOuts: count.valueAsNumber, maxDepth: depth.valueAsNumber });
    return "Saved.";
  };
  const fields = h("div", { class: "field-row" }, field("At once", count), field("Levels deep", depth));
  let shown;
  return {
    element: block("Bounds on fan-outs", null, actionForm({ label: "Save bounds", action, kind: "", disabled: !seat.isOwner }, fields)),
    show() {
      const stored = [status.value.maxFanOuts, status.value.maxDepth];
      if (shown !== stored.join()) [count.value, depth.value] = stored;
      shown = stored.join();
    },
  };
}
