import { arrange, h, keepingFocus, region, setText } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { button, fold, hint } from "../core/widgets.js";
import { navigate } from "../cto/links.js";
import { label, navItem } from "../shell/shell.js";
import { NEW_CHAT_URL } from "./addresses.js";
import { RailRow } from "./rail-row.js";
import { byRecency } from "./recency.js";

/** The sidebar's list of chats. */
export class Rail {
  #newChat = navItem({ href: NEW_CHAT_URL }, () => navigate(NEW_CHAT_URL), icon("plus"), label("New chat"));
  #filter = h("input", { type: "search", placeholder: "Find a chat", "aria-label": "Find a chat", autocomplete: "off" });
  #list = h("div", { class: "rail", tabIndex: -1 });
  #notice = region("div", { class: "rail-notice" });
  #archivedCount = h("span", { class: "hint" });
  #archivedList = h("ul");
  #older = button("Show older chats", () => this.#chats.showOlder(), "small rail-older");
  #olderArchived = button("Show older archived chats", () => this.#chats.showOlder(), "small rail-older");
  #archived = fold(["Archived", this.#archivedCount], this.#archivedList, this.#olderArchived);
  #groups = new Map();
  #rows = new Map();
  #chats;
  #searchMessages;
  #currentId = null;

  constructor(chats, searchMessages) {
    this.#chats = chats;
    this.#searchMessages = searchMessages;
    this.#filter.oninput = () => {
      this.#archived.open = Boolean(this.#query);
      this.#draw();
      chats.lookFor(this.#query);
    };
    this.elements = [this.#newChat, h("div", { class: "rail-filter field" }, icon("search"), this.#filter), this.#list];
  }

  show(currentId) {
    if (currentId !== this.#currentId && this.#chats.find(currentId)?.archivedAt) this.#archived.open = true;
    this.#currentId = currentId;
    this.#newChat.ariaCurrent = currentId ? null : "page";
    this.#draw();
  }

  get #query() {
    return this.#filter.value.trim();
  }

  #draw() {
    const all = this.#chats.value ?? [];
    const words = this.#query.toLowerCase().split(/\s+/);
    const found = all.filter((chat) => {
      const text = `${chat.title} ${chat.lastOutputPreview ?? ""}`.toLowerCase();
      return words.every((word) => text.includes(word));
    });
    this.#rows = new Map(all.map(({ sessionId: id }) => [id, this.#rows.get(id) ?? new RailRow(this.#chats, id)]));
    const archived = found.filter((chat) => chat.archivedAt);
    keepingFocus(this.#list, () => {
      const groups = byRecency(found.filter((chat) => !chat.archivedAt)).map((group) => this.#group(...group));
      this.#arrangeRows(this.#archivedList, archived);
      this.#older.hidden = !this.#chats.hasOlder;
      this.#olderArchived.hidden = !this.#chats.hasOlderArchived;
      arrange(this.#list, [...groups, this.#older, this.#archived, this.#notice.element]);
    });
    this.#archived.hidden = !archived.length;
    setText(this.#archivedCount, String(this.#chats.hasOlderArchived ? this.#chats.archivedCount : archived.length));
    const { value, error } = this.#chats;
    this.#notice.show([this.#query, !found.length, !value, error?.message], () => this.#noticeFor(found));
  }

  #group(heading, chats) {
    if (!this.#groups.has(heading)) {
      const title = h("h2", { class: "sidebar-title" }, heading);
      this.#groups.set(heading, h("div", { role: "group", "aria-label": heading }, title, h("ul")));
    }
    const group = this.#groups.get(heading);
    this.#arrangeRows(group.lastChild, chats);
    return group;
  }

  #arrangeRows(list, chats) {
    const rows = chats.map((chat) => this.#rows.get(chat.sessionId));
    rows.forEach((row, at) => row.show(chats[at], this.#currentId));
    arrange(
      list,
      rows.map((row) => row.element),
    );
  }

  #noticeFor(found) {
    const { value, error } = this.#chats;
    if (!value) return error && [hint("Your chats didn’t load."), button("Try again", () => this.#chats.refresh(), "small")];
    if (!this.#query) return !found.length && hint("Your chats will be listed here.");
    const searchAll = button("Search in all messages", () => this.#searchMessages(this.#query), "small");
    return [!found.length && hint("No chat has that in its title or last answer."), searchAll];
  }
}
