import { fill, h, setText } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { navigate } from "../cto/links.js";
import { label, navItem } from "../shell/shell.js";
import { chatUrl } from "./addresses.js";
import { chatMenuButton } from "./chat-menu.js";

const MARKS = { waiting: "Waiting for you", running: "Answering", unread: "Unread" };

/** What a chat's row signals, if anything. The one that is being read is not unread. */
export function markOf(chat, currentId) {
  if (chat.lifecycle.phase === "needs_you") return "waiting";
  if (chat.status === "active") return "running";
  return chat.unread && (chat.sessionId !== currentId || document.hidden) ? "unread" : null;
}

/** One chat in the rail. It is updated in place, so that it keeps the focus and its open menu. */
export class RailRow {
  #title = label("");
  #mark = h("span", { role: "img", hidden: true });
  #link;
  #menu;

  constructor(chats, sessionId) {
    const href = chatUrl(sessionId);
    this.#title.dir = "auto";
    this.#link = navItem({ href }, () => navigate(href), this.#title, this.#mark);
    this.#menu = chatMenuButton(chats, sessionId);
    this.element = h("li", { class: "rail-row" }, this.#link, this.#menu);
  }

  show(chat, currentId) {
    setText(this.#title, chat.title);
    this.#link.title = [chat.title, chat.lastOutputPreview].filter(Boolean).join("\n");
    this.#link.ariaCurrent = chat.sessionId === currentId ? "page" : null;
    this.#menu.ariaLabel = `Options for ${chat.title}`;
    const mark = markOf(chat, currentId);
    const className = `rail-mark is-${mark}`;
    if (className === this.#mark.className) return;
    Object.assign(this.#mark, { className, hidden: !mark, title: MARKS[mark] ?? "", ariaLabel: MARKS[mark] });
    fill(this.#mark, mark === "running" && icon("spinner"));
  }
}
