// Drawing a plan's tasks as rows, with a line from each to those that wait for it.

import { fill, h, svg } from "../core/dom.js";
import { columnsOf, inOrder } from "./layout.js";

const WIDEST_COLUMN = 18;
const WIDEST_GRAPH = 90;
/** How far below the top of its row a task's dot is. */
const DOT_DEPTH = 18;

/** @typedef {{ key: string, title: string, after?: string[] }} Node */

/**
 * @template {Node} T
 * @param {T[]} tasks
 * @param {(task: T) => { tone: string, content: import("../core/dom.js").Child }} describe
 */
export function graph(tasks, describe) {
  const ordered = inOrder(tasks);
  const columns = columnsOf(ordered);
  const count = Math.max(...columns.values()) + 1;
  const step = Math.min(WIDEST_COLUMN, WIDEST_GRAPH / count);
  const rows = new Map(
    ordered.map((task) => {
      const { tone, content } = describe(task);
      return [task.key, { tone, element: h("li", {}, content) }];
    }),
  );
  const lines = svg("svg", { "aria-hidden": "true" });
  const list = h("ol", { "aria-label": "Tasks" }, [...rows.values()].map((row) => row.element));
  const element = h("div", { class: "plan-graph" }, lines, list);
  element.style.setProperty("--rails", `${(count - 1) * step + WIDEST_COLUMN}px`);

  /** @param {string} key */
  const placeOf = (key) => ({
    x: WIDEST_COLUMN / 2 + (columns.get(key) ?? 0) * step,
    y: (rows.get(key)?.element.offsetTop ?? 0) + DOT_DEPTH,
  });

  function draw() {
    const edges = ordered.flatMap(({ key, after = [] }) =>
      after.map((earlier) => svg("path", { class: rows.get(earlier)?.tone === "good" ? "good" : "", d: edge(placeOf(earlier), placeOf(key)) })),
    );
    const dots = [...rows].map(([key, { tone }]) => svg("circle", { class: tone, cx: placeOf(key).x, cy: placeOf(key).y, r: 5 }));
    fill(lines, edges, dots);
  }

  new ResizeObserver(draw).observe(list);
  return element;
}

/** @param {{ x: number, y: number }} from @param {{ x: number, y: number }} to */
function edge(from, to) {
  const bend = to.y - DOT_DEPTH;
  return `M${from.x} ${from.y}V${bend}Q${from.x} ${to.y} ${to.x} ${to.y}`;
}

/**
 * Says in words what the lines show.
 * @param {Node} task
 * @param {Node[]} tasks
 */
export function afterWords({ after = [] }, tasks) {
  const titles = tasks.filter(({ key }) => after.includes(key)).map(({ title }) => title);
  return titles.length > 0 && h("span", { dir: "auto" }, `After ${new Intl.ListFormat("en").format(titles)}`);
}
