// What a `/` command leaves in the thread. The server does not store these, so only this page shows them.

import { h } from "../core/dom.js";
import { icon } from "../core/icons.js";

export const KEYS = [
  ["Enter", "Send, or queue while an answer runs"],
  ["Shift+Enter", "Add a line"],
  ["Ctrl+Enter", "Send now, into the running turn"],
  ["Ctrl+K", "Search"],
  ["Esc", "Stop the answer"],
  ["Ctrl+`", "Show or hide the terminal"],
  ["Ctrl+Shift+C", "Copy from the terminal"],
  ["Ctrl+Shift+V", "Paste into the terminal"],
];

export function note(iconName, title, ...content) {
  const heading = [icon(iconName), h("strong", {}, title), h("span", { class: "hint" }, "Only you see this note")];
  return h("div", { class: "card settled note", role: "note" }, h("div", { class: "card-title" }, heading), content);
}

export function helpNote(commands) {
  const usage = ({ name, argument, description }) => [`/${name} ${argument ?? ""}`.trim(), description];
  return note("question", "Commands and keys", helpList([...commands.map(usage), ...KEYS]));
}

export function helpList(entries) {
  const row = ([term, meaning]) => [h("dt", {}, h("code", {}, term)), h("dd", {}, meaning)];
  return h("dl", { class: "help" }, entries.map(row));
}
