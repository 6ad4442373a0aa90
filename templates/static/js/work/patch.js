// Reading git's patches.

const HEADER = "diff --git ";
const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;
const ESCAPES = { a: 7, b: 8, t: 9, n: 10, v: 11, f: 12, r: 13 };

/** Each file's lines, by its path. A file that became a link has two parts, which are joined. */
export function linesByPath(patch) {
  const files = new Map();
  let lines = [];
  for (const line of patch.replace(/\n$/, "").split("\n")) {
    if (line.startsWith(HEADER)) {
      const path = pathOf(line.slice(HEADER.length));
      files.set(path, (lines = files.get(path) ?? []));
    }
    lines.push(line);
  }
  return files;
}

/** Renames are off, so a header names the same path twice. git quotes an unusual one, as C does. */
function pathOf(names) {
  const name = names.slice(0, (names.length - 1) / 2);
  if (!name.startsWith('"')) return name.slice("a/".length);
  const bytes = [...name.slice('"a/'.length, -1).matchAll(/\\([0-7]{3})|\\(.)|(.)/gsu)].flatMap(
    ([, octal, escaped, plain]) =>
      octal ? parseInt(octal, 8) : (ESCAPES[escaped] ?? [...new TextEncoder().encode(escaped ?? plain)]),
  );
  return new TextDecoder().decode(Uint8Array.from(bytes));
}

/** Each has a `kind` and its `text`, and a line of the file has its number `before`, `after` or both. */
export function rowsOf(lines) {
  let [before, after, inHunk] = [0, 0, false];
  return lines.flatMap((text) => {
    const hunk = text.match(HUNK);
    if (hunk) [before, after, inHunk] = [Number(hunk[1]), Number(hunk[2]), true];
    if (text.startsWith(HEADER)) inHunk = false;
    if (!inHunk) return /^(old|new) mode /.test(text) ? { kind: "aside", text } : [];
    if (hunk || text[0] === "\\") return { kind: "aside", text };
    if (text[0] === "+") return { kind: "added", text, after: after++ };
    if (text[0] === "-") return { kind: "removed", text, before: before++ };
    return { kind: "same", text, before: before++, after: after++ };
  });
}
