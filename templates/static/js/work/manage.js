import { h, region } from "../core/dom.js";
import { Outcome, actionForm, block, button, field, hint, openModal } from "../core/widgets.js";
import { lifecycleControls } from "./lifecycle.js";
import { chatControls } from "./plain-chat.js";
import { openStartWork } from "./start-work.js";

const DELETION =
  "Its folder and its branches go, and its chats end. If it holds work that is saved nowhere else, " +
  "you are shown that first.";

export function managePanel(context) {
  const [chat, lifecycle, lane] = [chatControls(context), lifecycleControls(context), laneControls(context)];
  const readOnly = !context.seat.canWrite && h("p", { class: "read-only" }, "You can see this, but not change it.");
  return {
    content: [readOnly, lifecycle.element, chat.element, lane.element],
    show(subject) {
      chat.element.hidden = subject.chat?.surface !== "work";
      if (!chat.element.hidden) chat.show(subject.chat);
      lifecycle.element.hidden = !subject.chat;
      if (subject.chat) lifecycle.show(subject.chat);
      lane.show(subject);
    },
  };
}

function laneControls({ board, seat, ask }) {
  const name = h("input", { required: true, maxLength: 200, dir: "auto" });
  const [about, controls, outcome] = [region("div"), region("div", { class: "actions" }), new Outcome()];
  let lane = { name: "" };
  const change = async (action, args) => void (await board.change(action, { laneId: lane.laneId, ...args }));
  const rename = () => change("lanes.rename", { name: name.value }).then(() => "Renamed.");
  const form = actionForm({ label: "Rename", action: rename, disabled: !seat.canWrite, kind: "" }, field("Lane name", name));
  form.className = "one-line";

  function confirmDeletion() {
    openModal("Delete this lane?", (close) => {
      const remove = () => {
        close();
        outcome.of(() => ask("lanes.delete", { laneId: lane.laneId }, "Deleted."));
      };
      const choices = h("div", { class: "actions" }, button("Delete", remove, "danger"), button("Cancel", close));
      return h("div", { class: "stack tight" }, h("strong", {}, lane.name), h("p", {}, DELETION), choices);
    });
  }

  return {
    element: block("Lane", null, about.element, form, controls.element, outcome.element),
    show(subject) {
      if (name.value === lane.name) name.value = subject.lane.name;
      ({ lane } = subject);
      const { isPrimary, deletedAt, archivedAt } = lane;
      const canAct = seat.canWrite && !isPrimary && !deletedAt;
      const archive = () => outcome.of(() => change("lanes.archive", { archived: !archivedAt }), Boolean(archivedAt));
      form.hidden = Boolean(isPrimary || deletedAt);
      about.show(lane, () => hint(describe(lane)));
      controls.show([canAct, archivedAt], () => canAct && [
        !subject.chat && !archivedAt && button("Start work here", () => openStartWork(board, lane)),
        button(archivedAt ? "Unarchive" : "Archive", archive),
        button("Delete lane", confirmDeletion),
      ]);
    },
  };
}

function describe({ isPrimary, deletedAt, archivedAt, landsOn, hasFolder, description }) {
  if (isPrimary) return "This chat works in the project’s own folder.";
  if (deletedAt) return "The lane was deleted.";
  const cleared = !hasFolder && "Its folder is gone, and is made again from its branch when work goes on.";
  const archived = archivedAt && "It is archived: out of the way, with its files kept.";
  return [`A git worktree, which lands on ${landsOn}.`, cleared, archived, description].filter(Boolean).join(" ");
}
