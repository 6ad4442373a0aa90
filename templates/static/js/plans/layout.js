// Laying a plan out as a graph with one task in each row, as git draws a history.

/** @typedef {{ key: string, after?: string[] }} Node */

/**
 * Returns the tasks with each after its prerequisites, and otherwise in their own order.
 * @template {Node} T
 * @param {T[]} tasks
 * @returns {T[]}
 */
export function inOrder(tasks) {
  const byKey = new Map(tasks.map((task) => [task.key, task]));
  /** @type {Set<T>} */
  const seen = new Set();
  /** @type {T[]} */
  const ordered = [];
  /** @param {T | undefined} task */
  function place(task) {
    if (!task || seen.has(task)) return;
    seen.add(task);
    for (const key of task.after ?? []) place(byKey.get(key));
    ordered.push(task);
  }
  tasks.forEach(place);
  return ordered;
}

/**
 * Returns each task's column. A task keeps its column down to its last dependent, so no line runs through another task.
 * @param {Node[]} ordered
 * @returns {Map<string, number>}
 */
export function columnsOf(ordered) {
  /** The row from which each column is free. @type {number[]} */
  const freeFrom = [];
  const columns = new Map();
  for (const [row, { key, after = [] }] of ordered.entries()) {
    const beneath = after.map((earlier) => columns.get(earlier)).filter((column) => freeFrom[column] <= row);
    const firstFree = freeFrom.findIndex((from) => from <= row);
    const column = beneath.length ? Math.min(...beneath) : firstFree < 0 ? freeFrom.length : firstFree;
    freeFrom[column] = ordered.findLastIndex((later) => later.after?.includes(key));
    columns.set(key, column);
  }
  return columns;
}
