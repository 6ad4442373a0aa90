import assert from "node:assert/strict";
import { test } from "node:test";

import "./page.js";
import { reviewSummary } from "../../templates/static/js/diff/findings.js";

const REVIEW = { status: "done", commit: "0123456789abc", model: "local/alpha", findings: [], unread: [], problem: "", wasSentBack: false };
const FINDING = { path: "a.py", line: 3, side: "before", isSerious: true, text: "Wrong.", decision: null };

test("the summary looks clear only if the reviewer read everything and found nothing", () => {
  const cases = [
    [{}, "found nothing", true],
    [{ status: "running" }, "is reading", false],
    [{ status: "failed", problem: "No answer." }, "No answer.", false],
    [{ unread: ["big.lock"] }, "did not read all of 1 file", false],
    [{ findings: [FINDING] }, "a.py, old line 3", false],
  ];
  for (const [state, words, isClear] of cases) {
    const summary = reviewSummary({ ...REVIEW, ...state }, () => {});
    assert.ok(summary.textContent.includes(words), summary.textContent);
    assert.equal(summary.classList.contains("is-clear"), isClear);
  }
});

test("findings of an earlier commit say so, and lead to no line", () => {
  const summary = reviewSummary({ ...REVIEW, findings: [FINDING] }, null);
  assert.match(summary.textContent, /earlier commit 0123456789\./);
  assert.equal(summary.querySelector("button"), null);
});
