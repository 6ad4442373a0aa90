// Where a landing in the queue stands, in words.

/**
 * @typedef {NonNullable<Api.Result<"landings.preview">["card"]>} Card
 * @typedef {NonNullable<Api.Result<"landings.preview">["landing"]>} Land A landing draft's payload.
 * @typedef {NonNullable<Land["change"]>} Change What a landing would bring, and what it would leave.
 * @typedef {Api.Result<"landings.list">["queued"][number]} Landing One commit's way through a queue.
 */

/** @type {Partial<Record<Landing["status"], [string, string?]>>} */
const ENDINGS = {
  handed_over: ["In GitHub’s merge queue", "accent"],
  conflict: ["Conflict", "bad"],
  failed: ["Merge failed", "bad"],
  stopped: ["Not landed", "caution"],
  unproven: ["Not proven", "caution"],
  withdrawn: ["Withdrawn"],
};

/** The words and the tone of a landing's tag. @param {Landing} landing @returns {[string, string?]} */
export function labelOf({ status, place, after, isProven }) {
  if (status === "landed") return isProven ? ["Landed", "good"] : ["Landed unproven", "caution"];
  if (status === "waiting") return [after ? `Lands after ${after}` : `Number ${place} to land`, "accent"];
  return ENDINGS[status] ?? [status === "checking" ? "Checking the merge" : "Landing", "accent"];
}
