// A plan's states and figures, in words and colours.

import { compact, cost } from "../core/format.js";
import { stageTag, tag } from "../work/labels.js";

/**
 * @typedef {Api.Result<"plans.list">["plans"][number]} Plan
 * @typedef {Plan["tasks"][number]} TaskState
 * @typedef {Api.Result<"plans.get">["definitions"][number]} Task
 * @typedef {{ title: string, baseBranch: string, tasks: Task[], budgetUsd: number | null, budgetTokens: number | null,
 *   landUnasked: boolean, planId: string | null, restarts: string[], landed: string[] }} Proposal A draft's payload.
 */

/** @type {Record<Plan["status"], [string, string]>} */
const STATUSES = {
  running: ["Running", "accent"],
  paused: ["Paused", "caution"],
  over_budget: ["Over its budget", "caution"],
  done: ["Done", "good"],
  cancelled: ["Cancelled", ""],
};

/** @type {Record<TaskState["state"], [string, string]>} */
export const STATES = {
  waiting: ["Waiting", ""],
  held_up: ["Held up", "caution"],
  running: ["Running", "accent"],
  needs_yes: ["Needs a yes", "caution"],
  landing: ["Landing", "accent"],
  landed: ["Landed", "good"],
  failed: ["Failed", "bad"],
  cancelled: ["Cancelled", ""],
};

/** @param {Plan} plan */
export const isOpen = ({ status }) => status !== "done" && status !== "cancelled";

/** @param {Plan} plan */
const isStuck = ({ status, tasks }) =>
  status === "running" && tasks.some(({ state }) => state === "failed") && tasks.every(({ state }) => ["landed", "failed", "held_up"].includes(state));

/** @param {Plan} plan */
export const needsPerson = (plan) => plan.status === "over_budget" || isStuck(plan);

/** @param {Plan} plan */
export const statusTag = (plan) => (isStuck(plan) ? tag("Stuck", "bad") : tag(...STATUSES[plan.status]));

/** @param {TaskState} task */
export const stateTag = ({ state, stage }) => (state === "running" && stage ? stageTag(stage) : tag(...STATES[state]));

/** @param {Plan} plan */
export const progressOf = ({ tasks }) => `${tasks.filter(({ state }) => state === "landed").length} of ${tasks.length} landed`;

/** @param {{ budgetUsd: number | null, budgetTokens: number | null }} plan */
export function budgetOf({ budgetUsd, budgetTokens }) {
  return [budgetUsd && cost(budgetUsd), budgetTokens && `${compact(budgetTokens)} tokens`].filter(Boolean).join(" or ");
}

/** @param {Plan["spent"]} spent */
export function spentOf({ costUsd, unpricedRequests, inputTokens, outputTokens }) {
  const tokens = `${compact(inputTokens + outputTokens)} tokens`;
  return costUsd === null ? tokens : `${unpricedRequests ? "≥ " : ""}${cost(costUsd)}, ${tokens}`;
}
