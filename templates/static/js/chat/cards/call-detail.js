// Exactly what a tool call would do. The runtimes name their arguments differently, and none is ever left out.

import { h } from "../../core/dom.js";

const PATH = ["path", "file_path", "filePath"];
const BEFORE = ["old", "old_string", "oldString"];
const AFTER = ["new", "new_string", "newString", "content"];
const LINE_KINDS = { "+": "added", "-": "removed" };

/** Control characters can hide or reorder text, so that a person would approve something other than what they read. */
export const revealed = (text) =>
  text.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, (character) => `\\u{${character.codePointAt(0).toString(16)}}`);

export function callDetail({ tool, args }) {
  const rest = { ...args };
  const take = (names) => {
    const name = names.find((each) => typeof rest[each] === "string");
    const value = rest[name];
    delete rest[name];
    return name && value;
  };
  const blocks = [];
  const command = take(["command"]);
  if (command !== undefined) blocks.push(block(`Command · ${tool}`, revealed(command)));
  const path = take(PATH);
  if (path !== undefined) blocks.push(block(path, diff([...marked("-", take(BEFORE)), ...marked("+", take(AFTER))])));
  if (Array.isArray(rest.changes) && rest.changes.every((change) => typeof change?.diff === "string")) {
    blocks.push(rest.changes.map(patchBlock));
    delete rest.changes;
  }
  if (Object.keys(rest).length || !blocks.length) {
    blocks.push(block(blocks.length ? "Other arguments" : tool, revealed(JSON.stringify(rest, null, 2))));
  }
  return h("div", { class: "call" }, blocks);
}

/** Codex gives a new or deleted file's text as it is, and a unified diff for any other change. */
function patchBlock({ path, kind, diff: text }) {
  const sign = { add: "+", delete: "-" }[kind?.type];
  const title = [path, kind?.move_path && `→ ${kind.move_path}`, kind?.type === "delete" && "(deleted)"];
  return block(title.filter(Boolean).join(" "), diff(sign ? marked(sign, text) : linesOf(text)));
}

const linesOf = (text) => text.replace(/\n$/, "").split("\n");

const marked = (sign, text) => (text ? linesOf(text).map((line) => `${sign} ${line}`) : []);

const diff = (lines) => lines.map((line) => h("span", { class: LINE_KINDS[line[0]] }, `${revealed(line)}\n`));

const block = (title, content) => [
  h("p", { class: "call-title" }, revealed(title)),
  content.length > 0 && h("pre", { tabIndex: 0, role: "group", "aria-label": title }, content),
];
