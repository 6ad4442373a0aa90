// Editing a plan before its yes.

import { fill, h } from "../core/dom.js";
import { keep, recall } from "../core/storage.js";
import { Outcome, button, field, iconButton } from "../core/widgets.js";
import { checkInFull } from "./proposal.js";

/**
 * @typedef {import("./words.js").Task} Task
 * @typedef {Pick<import("./words.js").Proposal, "title" | "tasks" | "budgetUsd" | "budgetTokens">} Edits
 */

/** @type {Record<string, string>} */
const TASK_LABELS = { title: "Task title", prompt: "What its worker is told", after: "Starts after", checks: "Check" };

/**
 * What is typed outlasts the page, and a failed save.
 * @param {{ id: string, payloadHash: string, payload: import("./words.js").Proposal }} request
 * @param {{ save: (changes: Edits) => Promise<unknown>, close: () => void }} handlers
 */
export function planEditor({ id, payloadHash, payload }, { save, close }) {
  const storageKey = `draft-edit:${id}`;
  const { title, tasks, budgetUsd, budgetTokens } = payload;
  /** @type {{ payloadHash: string, typed: Edits }} */
  const kept = recall(storageKey) ?? { payloadHash, typed: structuredClone({ title, tasks, budgetUsd, budgetTokens }) };
  const plan = kept.typed;
  const list = h("div", { class: "stack tight" });
  const outcome = new Outcome();

  /** @param {number} [focusAt] The task that gets the focus. */
  function drawTasks(focusAt) {
    const editable = plan.tasks.filter(({ key }) => !payload.landed.includes(key));
    fill(list, editable.map((task) => taskFields(task, plan, change)));
    if (focusAt !== undefined) list.children[Math.min(focusAt, editable.length - 1)]?.querySelector("input")?.focus();
  }

  /** @param {Task} task The one that was changed in a way that needs new fields. */
  function change(task) {
    keep(storageKey, kept);
    drawTasks(Math.max(plan.tasks.filter(({ key }) => !payload.landed.includes(key)).indexOf(task), 0));
  }

  function addTask() {
    const { provider, modelId } = plan.tasks.at(-1) ?? payload.tasks[0];
    const task = { key: freeKey([...plan.tasks, ...payload.tasks]), title: "", prompt: "", checks: [], after: [], provider, modelId };
    plan.tasks.push(task);
    change(task);
  }

  function end() {
    keep(storageKey, null);
    close();
  }

  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    outcome.of(() => save(plan).then(end, (error) => Promise.reject(Object.assign(error, { message: withTitles(error.message, plan) }))));
  }

  drawTasks();
  return h(
    "form",
    { class: "stack tight plan-editor", onsubmit, oninput: () => keep(storageKey, kept) },
    field("Title", textFor(plan, "title", h("input", { required: true, maxLength: 200, dir: "auto" }))),
    h(
      "div",
      { class: "field-row" },
      field("Budget in dollars", numberFor(plan, "budgetUsd", "any")),
      field("Budget in tokens", numberFor(plan, "budgetTokens", "1")),
    ),
    list,
    h("div", { class: "actions" }, button("Add a task", addTask, "small")),
    h("div", { class: "actions" }, h("button", { class: "button primary" }, "Save draft"), button("Cancel", end), outcome.element),
  );
}

/**
 * Names each task in an error by its title, where the server gives its index or its key.
 * @param {string} message
 * @param {Edits} plan
 */
function withTitles(message, { tasks }) {
  /** @param {Task | undefined} task */
  const nameOf = (task) => `“${task?.title.trim() || task?.key}”`;
  /** @param {string} cycle */
  const inTitles = (cycle) => cycle.split(" → ").map((key) => nameOf(tasks.find((task) => task.key === key))).join(" → ");
  return message
    .replace(/[\w-]+(?: → [\w-]+)+/, inTitles)
    .replace(/\btasks\.(\d+)\.(\w+)[\w.]*:/g, (_, at, name) => `${TASK_LABELS[name] ?? "A setting"}, in ${nameOf(tasks[at])}:`);
}

/** @param {Task} task @param {Edits} plan @param {(task: Task) => void} changed */
function taskFields(task, plan, changed) {
  const checks = (task.checks ??= []);
  /** @param {() => unknown} edit */
  const doing = (edit) => () => {
    edit();
    changed(task);
  };
  const checkRows = checks.map((check, at) => {
    const input = h("input", { class: "mono", required: true, spellcheck: false, ariaLabel: "Check command" });
    // An input would drop a command's line breaks.
    const isEditable = check.kind === "command" && !check.command?.includes("\n");
    const shown = isEditable ? textFor(check, "command", input) : h("code", {}, checkInFull(check));
    return h("div", { class: "field plan-check" }, h("span", { class: "hint" }, "Check"), shown, iconButton("close", "Remove this check", doing(() => checks.splice(at, 1))));
  });
  const others = plan.tasks.filter((other) => other !== task);
  return h(
    "fieldset",
    { class: "stack tight plan-task" },
    h("legend", {}, task.key),
    field(TASK_LABELS.title, textFor(task, "title", h("input", { required: true, maxLength: 200, dir: "auto" }))),
    field(TASK_LABELS.prompt, textFor(task, "prompt", h("textarea", { required: true, dir: "auto" }))),
    others.length > 0 && h("fieldset", { class: "plan-after" }, h("legend", {}, "Starts after"), others.map((other) => prerequisite(task, other))),
    checkRows,
    h(
      "div",
      { class: "actions" },
      button("Add a check", doing(() => checks.push({ kind: "command", command: "" })), "small"),
      others.length > 0 && button("Remove this task", doing(() => remove(task, plan)), "small"),
    ),
  );
}

/** @param {Task} task @param {Task} other */
function prerequisite(task, other) {
  const box = h("input", { type: "checkbox", checked: task.after?.includes(other.key) });
  box.addEventListener("input", () => {
    task.after = [...(task.after ?? []).filter((key) => key !== other.key), ...(box.checked ? [other.key] : [])];
  });
  return h("label", { class: "check", dir: "auto" }, box, other.title || other.key);
}

/**
 * Takes a task out. Those that waited for it now wait for its prerequisites.
 * @param {Task} task
 * @param {Edits} plan
 */
function remove(task, plan) {
  plan.tasks = plan.tasks.filter((other) => other !== task);
  for (const other of plan.tasks) {
    other.after = [...new Set(other.after?.flatMap((key) => (key === task.key ? (task.after ?? []) : key)))];
  }
}

/** @param {Task[]} tasks */
function freeKey(tasks) {
  const taken = new Set(tasks.map(({ key }) => key));
  let number = taken.size + 1;
  while (taken.has(`task-${number}`)) number++;
  return `task-${number}`;
}

/**
 * Makes a control show and change one of an object's texts.
 * @template {string} Name
 * @param {{ [name in Name]?: string }} owner
 * @param {Name} name
 * @param {HTMLInputElement | HTMLTextAreaElement} control
 */
function textFor(owner, name, control) {
  control.value = owner[name] ?? "";
  control.addEventListener("input", () => (owner[name] = control.value));
  return control;
}

/** @param {Edits} plan @param {"budgetUsd" | "budgetTokens"} name @param {string} step */
function numberFor(plan, name, step) {
  const input = h("input", { type: "number", min: 0, step, value: plan[name] ?? "" });
  input.dataset.argument = name;
  input.addEventListener("input", () => (plan[name] = input.value ? input.valueAsNumber : null));
  return input;
}
