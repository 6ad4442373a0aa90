import { arrange, h, keepingFocus, region } from "../core/dom.js";
import { withCode } from "../core/format.js";
import { Outcome, button, callout, hint } from "../core/widgets.js";
import { attemptView } from "./attempt.js";
import { isUnderWay } from "./labels.js";

const STANDINGS = {
  waiting: "The worker has no task yet.",
  queued: "The server runs the checks once the worker has had its turn.",
  working: "The server runs the checks when the worker stops.",
  stopped: "The worker was stopped, so its latest work has not been checked.",
  verifying: "The server is running the checks on a clean checkout.",
  going_live: "It has landed. The server waits for the live site to serve its commit.",
  stale: "The lane has a later commit than the one that was checked.",
};
const USUAL = "The server runs the checks itself, on a clean checkout of the commit.";
const NOT_LIVE = "It changes the user interface, so it is done only once it is verified on the live site.";

/** Every verdict, the latest first. */
export function proofPanel({ board, seat }) {
  const [standing, notes] = [region("div"), region("div", { class: "stack tight" })];
  const [list, outcome] = [h("div", { class: "stack tight" }), new Outcome()];
  const attempts = new Map();
  let sessionId;
  const again = button("Check again", () => outcome.of(async () => void (await board.change("work.verify", { sessionId }))));
  return {
    content: [h("div", { class: "panel-head" }, standing.element, again), outcome.element, notes.element, list],
    show({ chat, lane }) {
      const { delegation, proofs } = chat;
      const { stage, checks, needsLiveProof, done } = delegation;
      sessionId = chat.sessionId;
      again.hidden = !seat.canWrite || stage === "waiting" || Boolean(lane.deletedAt && !(lane.landedAt && needsLiveProof));
      again.ariaDisabled = isUnderWay(delegation);
      const headline = headlineOf(delegation);
      standing.show([stage, headline], () => [h("h3", {}, headline), hint(STANDINGS[stage] ?? USUAL)]);
      notes.show([needsLiveProof && !done, proofs.length ? null : checks], () => [
        needsLiveProof && !done && callout("warning", NOT_LIVE),
        !proofs.length && plannedChecks(checks),
      ]);
      for (const proof of proofs) {
        if (!attempts.has(proof.proofId)) attempts.set(proof.proofId, attemptView(board, proof === proofs.at(-1)));
        attempts.get(proof.proofId).show(proof);
      }
      const latestFirst = proofs.map(({ proofId }) => attempts.get(proofId).element).reverse();
      keepingFocus(list, () => arrange(list, latestFirst));
    },
  };
}

function headlineOf(delegation) {
  if (!delegation.done) return isUnderWay(delegation) ? "Not proven yet" : "Not proven";
  return delegation.proof.flaggedTests.length ? "It passes, but it changed tests" : "Done, and proven";
}

function plannedChecks(checks) {
  if (!checks.length) return callout("warning", "It has no checks, so it can’t be verified.");
  const rows = checks.map((check) => h("li", {}, h("span", {}, withCode(check))));
  return [hint("These were fixed before the worker began:"), h("ul", { class: "folds check-list" }, rows)];
}
