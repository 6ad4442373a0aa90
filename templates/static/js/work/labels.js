// The server's states, in words and colours.

import { h } from "../core/dom.js";
import { counted } from "../core/format.js";
import { icon } from "../core/icons.js";
import { outsideLink } from "../core/widgets.js";
import { labelOf } from "../landing/words.js";

const STAGES = {
  waiting: ["No task yet"],
  blocked: ["Waits for other work"],
  preparing: ["Setting up", "accent"],
  queued: ["Queued"],
  working: ["Working", "accent"],
  stopped: ["Stopped"],
  verifying: ["Checking", "accent"],
  reviewing: ["In review", "accent"],
  going_live: ["Going live", "accent"],
  verified: ["Verified", "good"],
  failed: ["Failed", "bad"],
  inconclusive: ["Inconclusive", "caution"],
  stale: ["Stale proof", "caution"],
  landed: ["Landed", "good"],
  gone: ["Commit gone", "caution"],
};
const PHASES = {
  starting: ["Starting", "accent"],
  running: ["Running", "accent"],
  stale: ["Silent for hours", "caution"],
  ready: ["Ready"],
  stopped: ["Stopped"],
  failed: ["Failed", "bad"],
  settled: ["Settled"],
  ended: ["Ended"],
};
const PULL_STATES = { open: ["Open", "accent"], merged: ["Merged", "good"], closed: ["Closed"] };
const WAKINGS = {
  timer: "when its snooze ran out",
  needs_you: "because it needed a person",
  error: "because a turn failed",
  turn_complete: "because a turn ended",
  manual: "by hand",
};
const MARKS = { passed: "check", failed: "close", inconclusive: "question", pending: "clock" };
const UNDER_WAY = ["blocked", "preparing", "queued", "working", "verifying", "going_live"];

export const tag = (words, tone = "") => h("span", { class: `tag ${tone}` }, words);

/** A verdict is also a stage. */
export const stageTag = (stage) => tag(...STAGES[stage]);

export const changedTestsTag = ({ flaggedTests }) => flaggedTests.length > 0 && tag("Changed tests", "caution");

export const pullTag = (state) => tag(...PULL_STATES[state]);

export const isUnderWay = (delegation) => UNDER_WAY.includes(delegation?.stage);

export const shortHash = (commit) => h("code", { title: commit }, commit.slice(0, 10));

export const wakingOf = ({ wokeReason }) => wokeReason && `Woken ${WAKINGS[wokeReason]}`;

export const attemptOf = ({ attempt, maxAttempts }) => `Attempt ${attempt} of ${Math.max(attempt, maxAttempts)}`;

export const pullLink = ({ url, number, state }) => outsideLink(url, `PR #${number}, ${state}`);

const KINDS = { agent: "Agent", pane: "Pane", fanout: "Fan-out" };

/** Of the orchestrator's chats, which only read the project's folder. */
export const kindOf = (chat) => KINDS[chat?.surface];

/** What the group or the tag of work that waits for a person is called. A viewer can't be that person. */
export const needsWhom = ({ role }) => (role === "viewer" ? "Needs a member" : "Needs you");

const phaseTag = (phase, project) => (phase === "needs_you" ? tag(needsWhom(project), "caution") : tag(...PHASES[phase]));

/** A delegation's stage, or else a plain chat's phase. */
export function standingTags({ surface, delegation, lifecycle }, project) {
  if (!delegation) return [phaseTag(lifecycle.phase, project), surface in KINDS && tag(KINDS[surface])];
  const { stage, needsLiveProof, done, proof, landing, review } = delegation;
  const isLandedUnproven = stage === "landed" && landing?.status === "landed" && landing.requestId && !landing.isProven;
  const isAtLanding = stage !== "landed" && !isUnderWay(delegation) && landing && !["landed", "withdrawn"].includes(landing.status);
  const isBlocked = stage === "working" && ["needs_you", "stale"].includes(lifecycle.phase);
  return [
    isBlocked ? phaseTag(lifecycle.phase, project) : isLandedUnproven ? tag(...labelOf(landing)) : stageTag(stage),
    isAtLanding && tag(...labelOf(landing)),
    proof && changedTestsTag(proof),
    stage === "verified" && review?.findings.length > 0 && tag(counted(review.findings.length, "finding"), "caution"),
    stage === "landed" && needsLiveProof && (done ? tag("Live", "good") : tag("Not proven live", "caution")),
  ];
}

/** How a check came out. */
export const mark = (outcome) =>
  h("span", { class: `mark is-${outcome}`, role: "img", "aria-label": outcome, title: outcome }, icon(MARKS[outcome]));
