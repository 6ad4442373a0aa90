// Turning a file's hunks into lines, and lines into the rows that are on show.

/**
 * @typedef {"before" | "after"} Side
 * @typedef {object} Line
 * @property {number} index Among all the file's lines.
 * @property {"same" | "added" | "removed"} kind
 * @property {string} text
 * @property {number} [before] Its number in the old file.
 * @property {number} [after] Its number in the new file.
 * @property {boolean} lacksNewline
 * @property {boolean} followsCut The lines above it were not sent.
 * @property {Line} [partner] The line that replaces it, or that it replaces.
 * @property {[length: number, kind: string][]} [colours]
 *
 * @typedef {{ start: number, end: number }} Gap Unchanged lines that are folded away.
 * @typedef {{ index: number, cells: (Line | null)[], gap?: Gap }} Row A gap has no cells. Side by side, a row has two.
 */

const CONTEXT = 3;
const SHORTEST_GAP = 4;

/**
 * @param {Api.Result<"lanes.readChanges">["files"][number]["hunks"]} hunks
 * @returns {Line[]}
 */
export function linesOf(hunks) {
  /** @type {Line[]} */
  const lines = [];
  for (const hunk of hunks) {
    let { before, after } = hunk;
    const startsLater = Math.max(before, after) > 1;
    hunk.lines.forEach((signed, at) => {
      const kind = signed[0] === "+" ? "added" : signed[0] === "-" ? "removed" : "same";
      lines.push({
        index: lines.length,
        kind,
        text: signed.slice(1),
        before: kind === "added" ? undefined : before++,
        after: kind === "removed" ? undefined : after++,
        lacksNewline: hunk.lackNewline.includes(at),
        followsCut: at === 0 && startsLater,
      });
    });
  }
  pairUp(lines);
  return lines;
}

/**
 * Pairs each run of removed lines with the added lines that follow it, in order.
 * @param {Line[]} lines
 */
function pairUp(lines) {
  /** @type {Line[]} */
  let removed = [];
  let taken = 0;
  for (const line of lines) {
    if (line.kind === "same" || (line.kind === "removed" && lines[line.index - 1]?.kind !== "removed")) {
      removed = [];
      taken = 0;
    }
    if (line.kind === "removed") removed.push(line);
    if (line.kind === "added" && taken < removed.length) {
      line.partner = removed[taken++];
      line.partner.partner = line;
    }
  }
}

/**
 * Returns the rows for the changed lines and their neighbours, with a gap for each stretch between them.
 * @param {Line[]} lines
 * @param {{ isSplit: boolean, wanted: Set<number> }} view `wanted` has the indexes of unchanged lines to show too.
 * @returns {Row[]}
 */
export function rowsOf(lines, { isSplit, wanted }) {
  const shown = new Uint8Array(lines.length);
  for (const { index, kind } of lines) {
    if (kind !== "same" || wanted.has(index)) shown.fill(1, Math.max(index - CONTEXT, 0), index + CONTEXT + 1);
  }
  /** @type {Row[]} */
  const rows = [];
  for (let index = 0; index < lines.length; index++) {
    const next = shown.indexOf(1, index);
    const end = next < 0 ? lines.length : next;
    const line = lines[index];
    if (end - index >= SHORTEST_GAP) {
      rows.push({ index, cells: [], gap: { start: index, end } });
      index = end - 1;
    } else if (!isSplit) rows.push({ index, cells: [line] });
    else if (line.kind === "same") rows.push({ index, cells: [line, line] });
    else if (line.kind === "removed") rows.push({ index, cells: [line, line.partner ?? null] });
    else if (!line.partner) rows.push({ index, cells: [null, line] });
  }
  return rows;
}

/**
 * Returns where a line differs from its partner, in code points, if the two are alike enough for that to help.
 * @param {Line} line
 * @returns {[start: number, end: number] | null}
 */
export function changedPart({ text, partner }) {
  if (!partner) return null;
  const own = [...text];
  const other = [...partner.text];
  const most = Math.min(own.length, other.length);
  let start = 0;
  while (start < most && own[start] === other[start]) start++;
  let tail = 0;
  while (tail < most - start && own.at(-1 - tail) === other.at(-1 - tail)) tail++;
  const indent = text.length - text.trimStart().length;
  const isAlike = start + tail - Math.min(indent, start) >= (Math.max(own.length, other.length) - indent) / 2;
  return isAlike ? [start, own.length - tail] : null;
}
