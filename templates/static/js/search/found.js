// How something that memory holds is shown, in a search and among what an answer recalled.

import { h } from "../core/dom.js";
import { timeElement } from "../core/format.js";
import { icon } from "../core/icons.js";

export const KINDS = {
  fact: { label: "Fact", plural: "Facts", icon: "bookmark" },
  decision: { label: "Decision", plural: "Noted decisions", icon: "check" },
  message: { label: "Message", plural: "Messages", icon: "chat" },
  answer: { label: "Answer", plural: "Answers", icon: "spark" },
  chat: { label: "Other chat", plural: "Other chats", icon: "chat" },
  commit: { label: "Commit", plural: "Commits", icon: "branch" },
  document: { label: "Doc", plural: "Docs", icon: "folder" },
  file: { label: "File", plural: "Files", icon: "file" },
  note: { label: "Note", plural: "Notes", icon: "pencil" },
  history: { label: "Imported", plural: "Imported history", icon: "import" },
  threadState: { label: "Thread state", plural: "Thread state", icon: "compass" },
  journal: { label: "Journal", plural: "Journal", icon: "list" },
  archive: { label: "Archive", plural: "Archive", icon: "archive" },
};

// A chat's title is no kind of memory, so the filter does not offer it.
const SHOWN = { ...KINDS, title: { label: "Chat", icon: "chat" } };
const shown = (kind) => SHOWN[kind] ?? { label: kind[0].toUpperCase() + kind.slice(1), icon: "file" };

export const kindIcon = (kind) => h("span", { class: "kind-icon", "data-kind": kind }, icon(shown(kind).icon));

export function byline({ kind, author, at, projectName, title, filename, archived, supersededBy, withdrawn }) {
  const outdated = supersededBy ? "Superseded" : withdrawn && "Withdrawn";
  return h(
    "span",
    { class: "meta" },
    h("strong", {}, shown(kind).label),
    filename && h("span", { dir: "auto" }, filename),
    author && h("span", {}, author),
    timeElement(at),
    projectName && h("span", {}, projectName),
    title && kind !== "title" && h("span", { dir: "auto" }, title),
    archived && h("span", { class: "tag" }, "Archived"),
    outdated && h("span", { class: "tag caution" }, outdated),
  );
}

export const successor = ({ supersededBy }) =>
  supersededBy && h("span", { class: "successor", dir: "auto" }, h("strong", {}, "Now: "), supersededBy);

/** For a row that has no message to go to. */
export const wholeText = (row) =>
  h("div", { class: "whole-text" }, h("p", { dir: "auto" }, row.text), h("p", { class: "hint" }, sourceOf(row)));

function sourceOf({ kind, file, date, line, conversation, sourceId, title }) {
  if (kind === "history")
    return `Imported history${conversation ? `, in “${conversation}”` : ""}, with the id ${sourceId}`;
  if (file === "repository") return [kind === "commit" ? "Commit " : "From ", h("code", {}, title)];
  if (file === "transcript") return "From the thread";
  if (kind === "decision" || !(kind in KINDS)) return shown(kind).label;
  return [h("code", {}, `.ade/cto/${kind === "journal" ? `daily/${date}.md` : file}`), `, line ${line}`];
}
