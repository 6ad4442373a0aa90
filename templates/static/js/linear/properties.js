import { h, region } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { Outcome, button, iconButton } from "../core/widgets.js";
import { colorDot, stateTag } from "./labels.js";
import { openPicker } from "./picker.js";

const TYPES_IN_ORDER = ["triage", "backlog", "unstarted", "started", "completed", "canceled", "duplicate"];

/** An issue's state, assignee and labels, which members can change, and its priority and project. */
export function propertiesPart({ seat, reading, write }) {
  const [state, assignee, priority, project] = [0, 1, 2, 3].map(() => region("span", { tabIndex: null }));
  const [labels, outcome] = [region("div", { class: "issue-labels" }), new Outcome()];
  const issue = () => reading.value.issue;
  const offering = (action, choicesOf) => async () => {
    const answer = await seat.call(action);
    return { warnings: answer.warnings, choices: choicesOf(answer) };
  };

  const pickState = () =>
    openPicker("Change state", {
      load: offering("cto.getLinearIssuePickerData", ({ states }) =>
        states
          .filter(({ teamKey }) => teamKey === issue().teamKey)
          .sort((a, b) => TYPES_IN_ORDER.indexOf(a.type) - TYPES_IN_ORDER.indexOf(b.type)),
      ),
      currentId: issue().stateId,
      choose: (id) => write("cto.updateLinearIssueState", { state: id }),
    });
  const pickAssignee = () =>
    openPicker("Change assignee", {
      load: offering("cto.getLinearUsers", ({ users }) => [{ id: null, name: "Nobody" }, ...users]),
      currentId: issue().assigneeId,
      choose: (id) => write("cto.updateLinearIssueAssignee", { assignee: id }),
    });
  const pickLabel = () =>
    openPicker("Add a label", {
      load: offering("cto.getLinearLabels", (answer) =>
        answer.labels
          .filter(({ id, teamKey }) => [null, issue().teamKey].includes(teamKey) && !issue().labels.some((on) => on.id === id))
          .map((label) => ({ ...label, mark: colorDot(label.color) })),
      ),
      choose: (id) => write("cto.addLinearIssueLabel", { label: id }),
    });

  function chip({ id, name, color }) {
    const remove = () => outcome.of(() => write("cto.removeLinearIssueLabel", { label: id }));
    const control = seat.canWrite && iconButton("close", `Remove the label ${name}`, remove);
    return h("span", { class: "issue-label" }, colorDot(color), h("span", {}, name), control);
  }

  function changeable(name, value, pick) {
    if (!seat.canWrite) return value;
    return button([h("span", { class: "visually-hidden" }, `Change ${name}: `), value, icon("chevron")], pick, "small quiet");
  }

  const rows = {
    State: changeable("state", state.element, pickState),
    Assignee: changeable("assignee", assignee.element, pickAssignee),
    Priority: priority.element,
    Project: project.element,
    Labels: [labels.element, seat.canWrite && button([icon("plus"), "Add label"], pickLabel, "small quiet"), outcome.element],
  };
  return {
    element: h(
      "dl",
      { class: "issue-properties" },
      Object.entries(rows).map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
    ),
    show({ issue: now }) {
      state.show([now.stateName, now.stateType], () => stateTag(now));
      assignee.show(now.assigneeName, () => now.assigneeName ?? "Nobody");
      priority.show(now.priorityLabel, () => now.priorityLabel);
      project.show(now.projectName, () => now.projectName ?? "None");
      labels.show(now.labels, () => (now.labels.length ? now.labels.map(chip) : !seat.canWrite && "None"));
    },
  };
}
