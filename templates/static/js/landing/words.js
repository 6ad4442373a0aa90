// Where a landing in the queue stands, in words.

/** @typedef {{ rows: { label: string, text: string }[], warnings: string[] }} Card */

/**
 * @typedef {object} Change What a landing would bring, and what it would leave.
 * @property {string} subject
 * @property {string} start
 * @property {number} commits
 * @property {number} files
 * @property {number} added
 * @property {number} removed
 * @property {string[]} checks
 * @property {number} behind
 * @property {string[]} conflicts
 * @property {string[]} leftBehind
 * @property {number} leftBehindCount
 * @property {string | null} after
 */

/**
 * @typedef {object} Land A landing draft's payload. One from an earlier release has no `change`.
 * @property {string} commit
 * @property {string} into
 * @property {string} proof
 * @property {string} [unproven]
 * @property {Change | null} [change]
 * @property {string} checks
 */

/**
 * @typedef {object} Landing One commit's way through a queue.
 * @property {string} landingId
 * @property {string | null} requestId
 * @property {string | null} laneId
 * @property {string} title
 * @property {string} into
 * @property {string} commit
 * @property {string} status
 * @property {number | null} place
 * @property {string | null} after
 * @property {string | null} merged
 * @property {boolean} isProven
 * @property {boolean} wasSentBack
 * @property {string} reason
 * @property {string} at
 */

/** @type {Record<string, [string, string?]>} */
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
