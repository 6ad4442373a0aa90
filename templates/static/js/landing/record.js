// A landing that has ended, among a worker's verdicts.

import { fill, h } from "../core/dom.js";
import { timeElement, withCode } from "../core/format.js";
import { withGitOutput } from "../core/git-output.js";
import { Outcome, fold, hint } from "../core/widgets.js";
import { resultView } from "../work/attempt.js";
import { shortHash, tag } from "../work/labels.js";
import { labelOf } from "./words.js";

/**
 * What the checks of its merge found is read when it is first opened.
 * @param {import("../work/board.js").Board} board
 * @param {import("./words.js").Landing} landing
 * @param {boolean} open
 */
export function landingRecord(board, landing, open) {
  const { landingId, into, merged, commit, reason, wasSentBack, at } = landing;
  const title = h("span", { class: "attempt-title" }, h("strong", {}, `Merge with ${into}`), tag(...labelOf(landing)), shortHash(merged ?? commit), timeElement(at));
  const results = h("div", { class: "folds" });
  const problem = new Outcome();
  const words = h("p", { class: "card-text" }, withGitOutput(reason, withCode));
  const element = fold(title, words, wasSentBack && hint("This went back to the worker."), problem.element, results);
  let isLoaded = false;
  element.addEventListener("toggle", () => {
    if (!element.open || isLoaded) return;
    problem.of(async () => {
      fill(results, (await board.call("landings.get", { landingId })).results.map(resultView));
      isLoaded = true;
    });
  });
  return Object.assign(element, { className: "fold attempt", open });
}
