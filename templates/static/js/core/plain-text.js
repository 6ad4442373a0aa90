// Markdown for a row of a list, which has no room for blocks.

import { h } from "./dom.js";

const FENCE = /^ *(?:```|~~~)[\w+-]* *$\n?/gm;
const CODE = /`([^`\n]+)`/;
/** @type {Array<[RegExp, string]>} */
const MARKS = [
  [/^ *\|?(?: *:?-{3,}:? *\|?)+$\n?/gm, ""],
  [/^\|(.+)\| *$/gm, "$1"],
  [/^(?:#{1,6}|>) |(?<= )#{2,6} /gm, ""],
  [/^( *)[-*+] (?:\[[ xX]\] )?/gm, "$1• "],
  [/!?\[([^[\]\n]+)\]\(([^\s()]+)\)/g, "$1 ($2)"],
  // Not within a word or a path, where stars multiply or match files.
  [/(?<![\w*/])(\*{1,3}|~~)(?![\s*.])([^*\n]{1,500}?)(?<![\s/])\1(?![a-zA-Z0-9*])/g, "$2"],
  [/(?<![\w/])_(?![\s_])([^_\n]{1,500})(?<!\s)_(?!\w)/g, "$1"],
];
const HELD = "\0"; // stands for a piece of code, and is in no stored text

/**
 * The words without their marks. Code keeps every character.
 * @param {string} markdown
 * @returns {Array<string | HTMLElement>}
 */
export function withoutMarkdown(markdown) {
  const pieces = markdown.split(FENCE).flatMap((part, at) => (at % 2 ? [part.trimEnd()] : part.split(CODE)));
  const code = pieces.filter((_, at) => at % 2);
  const prose = pieces.filter((_, at) => !(at % 2)).join(HELD);
  const plain = MARKS.reduce((text, [mark, rest]) => text.replace(mark, rest), prose);
  return plain.split(HELD).flatMap((words, at) => (at < code.length ? [words, h("code", {}, code[at])] : [words]));
}
