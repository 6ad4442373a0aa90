import assert from "node:assert/strict";
import { test } from "node:test";
import { changedPart, linesOf, rowsOf } from "../../templates/static/js/diff/rows.js";

const hunk = (lines, start = 1) => ({ before: start, after: start, lines, lackNewline: [] });
const same = (count) => Array.from({ length: count }, () => " same");
const drawn = (rows) => rows.map(({ cells, gap }) => (gap ? gap.end - gap.start : cells.map((line) => line?.text ?? "").join("|")));

test("side by side, each line appears once on its side, in order", () => {
  const lines = linesOf([hunk(["-a", "-b", "+A", " c", "+d", "-e", "+E", "+F"])]);
  assert.deepEqual(drawn(rowsOf(lines, { isSplit: true, wanted: new Set() })), ["a|A", "b|", "c|c", "|d", "e|E", "|F"]);
  assert.deepEqual([lines.at(-1).after, lines[5].before], [5, 4]);
});

test("unchanged lines fold away, except near a change or a note", () => {
  const lines = linesOf([hunk([...same(30), "+new", ...same(5)])]);
  const gaps = (wanted) => drawn(rowsOf(lines, { isSplit: false, wanted: new Set(wanted) })).filter((row) => row !== "same");
  assert.deepEqual(gaps([]), [27, "new"]);
  assert.deepEqual(gaps([10]), [7, 13, "new"]);
});

test("only lines that are alike have their changed part marked", () => {
  const partOf = (before, after) => changedPart(linesOf([hunk([`-${before}`, `+${after}`])])[1]);
  assert.deepEqual(partOf("😀 total = 40;", "😀 total = 42;"), [11, 12]);
  assert.equal(partOf("        return None", "        raise Error"), null);
});
