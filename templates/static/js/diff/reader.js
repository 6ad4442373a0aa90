// Fetching the lines of the files that are near the screen, and then their colours.

import { linesOf } from "./rows.js";

/**
 * @typedef {import("./rows.js").Line} Line
 * @typedef {{ path: string, isWanted: () => boolean }} Wish
 * @typedef {{ lines: Line[], isCut: boolean }} Content
 */

const MOST_AT_ONCE = 16;
export const LINES_COLOURED_AT_ONCE = 160;

/**
 * Gathers wishes into requests, of which one is under way at a time. Those that the reader has scrolled past are dropped.
 * @template {Wish} W
 * @template R
 */
class Batches {
  /** @type {{ wish: W, resolve: (result: R | null) => void, reject: (error: unknown) => void }[]} */
  #waiting = [];
  #isRunning = false;
  #request;

  /** @param {(wishes: W[]) => Promise<(R | null | undefined)[]>} request A wish that it leaves unanswered is asked again. */
  constructor(request) {
    this.#request = request;
  }

  /**
   * @param {W} wish
   * @returns {Promise<R | null>} Null if it was dropped.
   */
  ask(wish) {
    if (!this.#isRunning) queueMicrotask(() => this.#run());
    this.#isRunning = true;
    return new Promise((resolve, reject) => this.#waiting.push({ wish, resolve, reject }));
  }

  async #run() {
    while (this.#waiting.length) {
      const taken = this.#waiting.splice(0, MOST_AT_ONCE);
      const batch = taken.filter(({ wish }) => wish.isWanted());
      for (const each of taken) if (!batch.includes(each)) each.resolve(null);
      try {
        const results = batch.length ? await this.#request(batch.map(({ wish }) => wish)) : [];
        if (batch.length && !results.some(Boolean)) throw new Error("The server sent none of these lines.");
        batch.forEach(({ resolve }, at) => results[at] && resolve(results[at]));
        this.#waiting.unshift(...batch.filter((_, at) => !results[at]));
      } catch (error) {
        for (const { reject } of batch) reject(error);
      }
    }
    this.#isRunning = false;
  }
}

/** Reads from one diff. A file that two diffs have alike may be read from either. */
export class Reader {
  /** @type {{ laneId: string, diffId: string }} */
  source = { laneId: "", diffId: "" };
  #board;

  /** @param {import("../work/board.js").Board} board */
  constructor(board) {
    this.#board = board;
  }

  /** @type {Batches<Wish, Content>} */
  lines = new Batches(async (wishes) => {
    const { files } = await this.#board.call("lanes.readChanges", { ...this.source, paths: wishes.map(({ path }) => path) });
    return wishes.map(({ path }) => {
      const file = files.find((each) => each.path === path);
      return file && { lines: linesOf(file.hunks), isCut: file.isCut };
    });
  });

  /** @type {Batches<Wish & { start: number }, [number, string][][]>} */
  colours = new Batches(async (wishes) => {
    const asked = wishes.map(({ path, start }) => ({ path, start, count: LINES_COLOURED_AT_ONCE }));
    const { kinds, ranges } = await this.#board.call("lanes.highlightChanges", { ...this.source, ranges: asked });
    return ranges.map((range) => range?.map((spans) => pairsOf(spans, kinds)));
  });
}

/**
 * @param {number[]} spans
 * @param {string[]} kinds
 * @returns {[number, string][]}
 */
function pairsOf(spans, kinds) {
  return Array.from({ length: spans.length / 2 }, (_, at) => [spans[2 * at], kinds[spans[2 * at + 1]]]);
}
