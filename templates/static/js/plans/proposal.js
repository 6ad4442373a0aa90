// A plan that waits for a yes, as its card shows it.

import { revealed } from "../chat/cards/call-detail.js";
import { h } from "../core/dom.js";
import { counted, modelName } from "../core/format.js";
import { fold } from "../core/widgets.js";
import { tag } from "../work/labels.js";
import { afterWords, graph } from "./graph.js";
import { budgetOf } from "./words.js";

/** Up to this many characters in all, the tasks are shown open. */
const SHORT_PLAN = 2500;

/** @param {import("./words.js").Proposal} plan */
export function proposalView(plan) {
  const isShort = JSON.stringify(plan.tasks.map(({ prompt, checks }) => [prompt, checks?.map(checkInFull)])).length <= SHORT_PLAN;
  const facts = [counted(plan.tasks.length, "task"), `Lands on ${plan.baseBranch}`, `Stops at ${budgetOf(plan)}`];
  const tasks = graph(plan.tasks, (task) => {
    const hasLanded = plan.landed.includes(task.key);
    const news = hasLanded ? tag("Landed", "good") : plan.restarts.includes(task.key) && tag("Starts afresh", "accent");
    const title = h("span", { class: "task-title" }, h("strong", { dir: "auto" }, revealed(task.title)), news);
    const model = task.modelId && h("span", {}, `${modelName(task.modelId)} (${task.provider})`);
    const about = h("span", { class: "meta" }, afterWords(task, plan.tasks), model);
    const content = Object.assign(fold(h("span", {}, title, about), definitionView(task)), { open: isShort && !hasLanded });
    return { tone: hasLanded ? "good" : "", content };
  });
  return h(
    "div",
    { class: "plan-view" },
    h("h3", { dir: "auto" }, revealed(plan.title)),
    h("p", { class: "meta" }, facts.map((fact) => h("span", {}, fact))),
    tasks,
  );
}

/** @param {import("./words.js").Task} task */
export function definitionView({ prompt, checks = [], issue }) {
  return [
    h("p", { class: "card-text", dir: "auto" }, revealed(prompt)),
    checks.map((check) => h("p", { class: "hint" }, "Check: ", h("code", {}, revealed(checkInFull(check))))),
    issue && h("p", { class: "hint" }, `Its progress is reported on ${issue} in Linear.`),
  ];
}

/** @param {NonNullable<import("./words.js").Task["checks"]>[number]} check */
export function checkInFull(check) {
  if (check.kind === "command") return check.command ?? "";
  return JSON.stringify(Object.fromEntries(Object.entries(check).filter(([, value]) => value.length > 0)));
}

/**
 * Builds the choice that is part of a plan's yes. It is saved at once, as an edit of the draft.
 * @param {import("./words.js").Proposal} plan
 * @param {(changes: { landUnasked: boolean }) => Promise<unknown>} save
 */
export function landingChoice({ landUnasked }, save) {
  const box = h("input", { type: "checkbox", checked: landUnasked });
  box.addEventListener("change", async () => {
    await save({ landUnasked: box.checked });
    box.checked = landUnasked; // a saved change has drawn a new box
  });
  return h("label", { class: "check" }, box, "Land verified work without asking again");
}
