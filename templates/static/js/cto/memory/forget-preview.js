import { h } from "../../core/dom.js";
import { counted, timeElement } from "../../core/format.js";

const PARTS = {
  note: "Notes",
  threadState: "Thread state",
  journal: "Journal",
  archive: "Archive",
  commit: "Memory’s copy of a commit message",
  document: "Memory’s copy of a doc",
};

/** What `cto.previewForget` found. */
export function forgetPreview({ facts, factCount, messages, messageCount, lines, lineCount, ...counts }) {
  const { importedCount, elsewhereCount, terminalCount } = counts;
  const groups = [
    group(factCount, counted(factCount, "fact"), facts.map(quoted)),
    group(messageCount, counted(messageCount, "message"), messages.map(said)),
    group(importedCount, counted(importedCount, "imported message")),
    group(elsewhereCount, `${counted(elsewhereCount, "place")} in the project’s other chats and records`),
    group(terminalCount, `${counted(terminalCount, "terminal")}, which will be closed`),
    group(lineCount, `${counted(lineCount, "line")} of memory`, lines.map(written)),
  ].filter(Boolean);
  const lead = groups.length
    ? "This erases it from:"
    : "No fact or message holds these words. Any copy in a summary or a tool’s result would still be erased.";
  return [h("p", { class: "hint" }, lead), groups];
}

function group(count, title, items = []) {
  const rest = count > items.length && h("p", { class: "hint" }, `and ${(count - items.length).toLocaleString()} more`);
  const rows = [...items, rest].filter(Boolean).map((item) => h("li", {}, item));
  return count > 0 && h("section", {}, h("h3", {}, title), items.length > 0 && h("ul", {}, rows));
}

const quoted = (text) => h("p", { dir: "auto" }, text);

function written({ kind, snippet, whole }) {
  const extent = whole ? "The whole line" : "Only those words";
  return [quoted(snippet), h("p", { class: "meta" }, h("span", {}, PARTS[kind]), h("span", {}, extent))];
}

function said({ author, at, snippet, whole }) {
  const extent = whole ? "All of it, with its answer" : "Only those words";
  return [quoted(snippet), h("p", { class: "meta" }, h("span", {}, author), timeElement(at), h("span", {}, extent))];
}
