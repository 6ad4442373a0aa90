// Addresses within the page: of a project's views, of a message in its thread and of a fact in its memory.

import { h } from "../core/dom.js";

export const projectUrl = (id) => `/cto?project=${id}`;

export const workUrl = (id, place = {}) => `/work?${new URLSearchParams({ project: id, ...place })}`;

export const linearUrl = (id, place = {}) => `/linear?${new URLSearchParams({ project: id, ...place })}`;

export const orchestrationUrl = (id, place = {}) => `/orchestration?${new URLSearchParams({ project: id, ...place })}`;

const VIEW_AT = { "/work": "work", "/linear": "linear", "/orchestration": "orchestration" };

/** Which of a project's views the address names. */
export const currentView = () => VIEW_AT[location.pathname] ?? "thread";

export const messageUrl = (projectId, { sessionId, turnId, sequence, isAside = false }) =>
  isAside
    ? workUrl(projectId, { chat: sessionId, turn: turnId, at: sequence })
    : `${projectUrl(projectId)}&turn=${encodeURIComponent(turnId)}&at=${sequence}`;

const factUrl = (projectId, factId) => `${projectUrl(projectId)}&fact=${factId}`;

/** Where a search row or a recalled item leads, if anywhere. */
export function sourceUrl(projectId, { kind, key, place }) {
  if (kind === "fact") return factUrl(projectId, key);
  return place && messageUrl(projectId, place);
}

/** What the address asks for: a `place` with the `words` to mark there, a `factId`, `card`, `chat`, `lane`, `plan`, `issue` or `tab`. */
export function destination() {
  const query = new URLSearchParams(location.search);
  const number = (name) => (/^[1-9]\d{0,8}$/.test(query.get(name)) ? Number(query.get(name)) : null);
  const place = query.get("turn") && number("at") ? { turnId: query.get("turn"), sequence: number("at") } : null;
  const named = Object.fromEntries(["card", "chat", "lane", "plan", "issue", "tab"].map((name) => [name, query.get(name)]));
  return { place, words: history.state?.words ?? [], factId: number("fact"), ...named };
}

export function navigate(url, words = []) {
  for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close();
  history[url === location.pathname + location.search ? "replaceState" : "pushState"]({ words }, "", url);
  dispatchEvent(new Event("popstate"));
}

export const wantsNewTab = (event) => event.ctrlKey || event.metaKey || event.shiftKey;

export function link(url, ...content) {
  const onclick = (event) => {
    if (wantsNewTab(event)) return;
    event.preventDefault();
    navigate(url);
  };
  return h("a", { href: url, onclick }, content);
}
