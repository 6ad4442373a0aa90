import { revealed } from "../chat/cards/call-detail.js";
import { fill, h, region } from "../core/dom.js";
import { timeElement, withCode } from "../core/format.js";
import { withGitOutput } from "../core/git-output.js";
import { Outcome, callout, fold, hint } from "../core/widgets.js";
import { changedTestsTag, mark, shortHash, stageTag, tag } from "./labels.js";

/** One verdict. What its checks found is read when it is first opened. */
export function attemptView(board, open) {
  const title = region("span", { class: "attempt-title", tabIndex: null });
  const [findings, results] = [region("div", { class: "stack tight" }), h("div", { class: "folds" })];
  const problem = new Outcome();
  const element = fold(title.element, findings.element, problem.element, results);
  Object.assign(element, { className: "fold attempt", open });
  let [proofId, loaded] = [null, false];
  const load = () =>
    element.open &&
    !loaded &&
    problem.of(async () => {
      fill(results, (await board.call("work.getProof", { proofId })).results.map(resultView));
      loaded = true;
    });
  element.addEventListener("toggle", load);
  return {
    element,
    show(proof) {
      proofId = proof.proofId;
      title.show(proof, () => titleOf(proof));
      findings.show(proofId, () => findingsOf(proof));
      load();
    },
  };
}

function titleOf({ verdict, live, attempt, commit, stale, at, flaggedTests }) {
  return [
    h("strong", {}, live ? "Live site" : `Attempt ${attempt}`),
    stageTag(verdict),
    shortHash(commit),
    stale && verdict === "verified" && Object.assign(tag("Stale"), { title: "The lane has moved on to another commit" }),
    changedTestsTag({ flaggedTests }),
    timeElement(at),
  ];
}

function findingsOf({ reason, flaggedTests, uncommitted }) {
  const warning = (title, lines) => {
    const items = lines.map((line) => h("li", {}, revealed(line)));
    return lines.length > 0 && callout("warning", h("strong", {}, title), h("ul", { class: "paths" }, items));
  };
  const flagged = flaggedTests.map(({ path, change }) => `${path} (${change})`);
  return [
    h("p", { class: "card-text" }, withGitOutput(reason, withCode)),
    warning("It changed tests, so read those before you trust the verdict", flagged),
    warning("Not committed, so not checked", uncommitted),
  ];
}

export function resultView({ description, outcome, summary, output, seconds, flaky, screenshotUrls }) {
  const screenshot = (src, at) =>
    h("a", { href: src, target: "_blank" }, h("img", { src, alt: `Screenshot ${at + 1} of the journey` }));
  const result = fold(
    [mark(outcome), h("span", { class: "check-name" }, withCode(description)), flaky && tag("Flaky", "caution"), seconds > 0 && h("span", { class: "hint" }, `${seconds.toFixed(1)} s`)],
    hint(withGitOutput(summary, withCode)),
    screenshotUrls.length > 0 && h("div", { class: "screenshots" }, screenshotUrls.map(screenshot)),
    output.trim() && h("pre", { class: "plain", tabIndex: 0, role: "group", "aria-label": "Output" }, output),
  );
  result.addEventListener("toggle", () => {
    const log = result.querySelector("pre");
    if (log) log.scrollTop = log.scrollHeight; // a failure is told at the end
  });
  return Object.assign(result, { open: outcome !== "passed" || screenshotUrls.length > 0 });
}
