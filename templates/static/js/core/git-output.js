import { h } from "./dom.js";
import { withCode } from "./format.js";
import { icon } from "./icons.js";

// The server's `git_failures.SEPARATOR`, also where a message has been put on one line.
const SEPARATOR = /\sOutput of git:\s/;

/**
 * Draws a message, with any output of git that it carries folded away.
 * @param {string} message
 * @param {(words: string) => string | (string | Node)[]} [draw] Draws a message that has no such output.
 * @returns {(string | Node | (string | Node)[])[]} Children for `h` or `fill`.
 */
export function withGitOutput(message, draw = (words) => words) {
  const found = SEPARATOR.exec(message);
  if (!found) return [draw(message)];
  const output = message.slice(found.index + found[0].length);
  return [
    h("span", {}, withCode(message.slice(0, found.index).trimEnd())),
    h(
      "details",
      { class: "fold git-output" },
      h("summary", {}, icon("chevron"), "Output of git"),
      h("pre", { class: "plain", tabIndex: 0, role: "group", "aria-label": "Output of git" }, output),
    ),
  ];
}
