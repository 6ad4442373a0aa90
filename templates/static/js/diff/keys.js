// Moving among a file's lines with the arrow keys.

/**
 * Moves the focus as a key asks, and returns whether it did. At either end of a file the key scrolls as usual.
 * @param {HTMLElement} lines
 * @param {HTMLElement} from A line, a gap, or `lines` itself.
 * @param {string} key
 * @param {HTMLElement} scroller
 */
export function moveFocus(lines, from, key, scroller) {
  const next = key === "ArrowLeft" ? from.previousElementSibling : key === "ArrowRight" ? from.nextElementSibling : null;
  const target = next?.matches(".line-pair > .line") ? next : aboveOrBelow(lines, from, key, scroller);
  if (!(target instanceof HTMLElement)) return false;
  target.focus({ preventScroll: true });
  target.scrollIntoView({ block: "nearest" });
  return true;
}

/**
 * @param {HTMLElement} lines
 * @param {HTMLElement} from
 * @param {string} key
 * @param {HTMLElement} scroller
 */
function aboveOrBelow(lines, from, key, scroller) {
  if (key !== "ArrowUp" && key !== "ArrowDown") return null;
  const rows = [...lines.querySelectorAll(".lines-block > :is(.line, .line-pair, .gap)")];
  const { top, bottom } = scroller.getBoundingClientRect();
  /** @param {Element} row */
  const isInSight = (row) => row.getBoundingClientRect().bottom > top && row.getBoundingClientRect().top < bottom;
  const current = rows.findIndex((row) => row.contains(from) && isInSight(row));
  const row = current < 0 ? rows.find(isInSight) : rows[current + (key === "ArrowUp" ? -1 : 1)];
  if (!row?.matches(".line-pair")) return row;
  return row.querySelector(`[data-column="${from.dataset.column ?? "after"}"]`) ?? row.querySelector(".line");
}
