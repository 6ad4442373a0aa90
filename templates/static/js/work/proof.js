import { arrange, h, keepingFocus, region } from "../core/dom.js";
import { withCode } from "../core/format.js";
import { Outcome, button, callout, hint } from "../core/widgets.js";
import { landingRecord } from "../landing/record.js";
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
  gone: "The commit that was checked is no longer in a lane, and has not landed.",
};
const USUAL = "The server runs the checks itself, on a clean checkout of the commit.";
const NOT_LIVE = "It changes the user interface, so it is done only once it is verified on the live site.";

/** Every verdict, the latest first. */
export function proofPanel({ board, seat }) {
  const [standing, notes] = [region("div"), region("div", { class: "stack tight" })];
  const [list, outcome] = [h("div", { class: "stack tight" }), new Outcome()];
  const [attempts, landings, marks] = [new Map(), new Map(), new Map()];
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
      const ended = chat.landings.filter(({ place }) => !place);
      const latest = [...proofs, ...ended].reduce((a, b) => (a?.at > b.at ? a : b), null);
      const parts = proofs.flatMap((proof) => {
        if (!attempts.has(proof.proofId)) attempts.set(proof.proofId, attemptView(board, proof === proofs.at(-1)));
        attempts.get(proof.proofId).show(proof);
        const round = chat.roundStarts.indexOf(proof.proofId);
        if (round >= 0 && !marks.has(proof.proofId)) marks.set(proof.proofId, roundMark(round + 2));
        return [marks.get(proof.proofId), attempts.get(proof.proofId).element].filter(Boolean).map((element) => [proof.at, element]);
      });
      for (const landing of ended) {
        const key = `${landing.landingId} ${landing.status}`;
        if (!landings.has(key)) landings.set(key, landingRecord(board, landing, landing === latest));
        parts.push([landing.at, landings.get(key)]);
      }
      const latestFirst = parts.sort(([a], [b]) => a.localeCompare(b)).map(([, element]) => element).reverse();
      keepingFocus(list, () => arrange(list, latestFirst));
    },
  };
}

const roundMark = (number) => h("p", { class: "divider" }, h("span", {}, `Round ${number} begins here, after a new message`));

function headlineOf(delegation) {
  const { done, stage, landing, proof } = delegation;
  if (!done && isUnderWay(delegation)) return "Not proven yet";
  if (!done && stage === "landed") return "Landed, but not proven";
  if (!done) return ["conflict", "failed"].includes(landing?.status) ? "It passes alone, but can’t land" : "Not proven";
  if (proof?.flaggedTests.length) return "It passes, but it changed tests";
  if (stage !== "landed") return "Verified, and not landed yet";
  return landing?.isProven ? "Done, and proven" : "Landed, with no check of the merge";
}

function plannedChecks(checks) {
  if (!checks.length) return callout("warning", "It has no checks, so it can’t be verified.");
  const rows = checks.map((check) => h("li", {}, h("span", {}, withCode(check))));
  return [hint("These were fixed before the worker began:"), h("ul", { class: "folds check-list" }, rows)];
}
