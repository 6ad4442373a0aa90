import assert from "node:assert/strict";
import { test } from "node:test";

import { columnsOf, inOrder } from "../../templates/static/js/plans/layout.js";

/** Returns a plan without cycles, in reverse order. */
function planFrom(seed) {
  let state = seed;
  const chance = () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
  const keys = Array.from({ length: 1 + (seed % 20) }, (_, at) => `t${at}`);
  return keys.map((key, at) => ({ key, after: keys.slice(0, at).filter(() => chance() < 0.25) })).toReversed();
}

test("a chain takes one column, and a fork takes two", () => {
  const tasks = [{ key: "a" }, { key: "b", after: ["a"] }, { key: "c", after: ["a"] }, { key: "d", after: ["b", "c"] }, { key: "e", after: ["d"] }];
  assert.deepEqual([...columnsOf(tasks).values()], [0, 1, 0, 0, 0]);
});

test("each task follows its prerequisites, and no line runs through another task", () => {
  for (let seed = 1; seed <= 200; seed++) {
    const ordered = inOrder(planFrom(seed));
    const columns = columnsOf(ordered);
    assert.equal(ordered.length, 1 + (seed % 20));
    for (const [row, { after }] of ordered.entries()) {
      for (const earlier of after) {
        const from = ordered.findIndex(({ key }) => key === earlier);
        assert.ok(from < row);
        assert.ok(ordered.slice(from + 1, row).every(({ key }) => columns.get(key) !== columns.get(earlier)));
      }
    }
  }
});
