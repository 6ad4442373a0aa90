import { Chat } from "../chat/chat.js";
import { h, region } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { personalScope } from "../core/scope.js";
import { button } from "../core/widgets.js";
import { destination } from "../cto/links.js";
import { chatUrl, draftKey } from "./addresses.js";
import { chatMenuButton } from "./chat-menu.js";
import { Controls } from "./controls.js";
import { modelNotice, openModelSetup } from "./model-setup.js";
import { recalledItem } from "./recalled-item.js";

/** The page of one personal chat. */
export class Conversation {
  #life = new AbortController();
  #archivedBar = region("div");
  #chats;
  #controls;
  #chat;
  #saving = Promise.resolve();
  #unsaved = [];
  #markingRead = false;

  /** `onRefused(reason)` is for when the server will not let this person follow the chat. */
  constructor({ sessionId, chats, catalog, socket, onRefused }) {
    const { signal } = this.#life;
    this.sessionId = sessionId;
    this.#chats = chats;
    this.#controls = new Controls(catalog, (change) => this.#save(change));
    this.#chat = new Chat({
      socket,
      sessionId,
      scope: { ...personalScope, call: (...request) => this.#call(...request) },
      canWrite: true,
      draftKey: draftKey(sessionId),
      commands: () => [{ name: "compact", description: "Clear the model’s context", run: () => this.#compact() }],
      settings: this.#controls.element,
      toolsElsewhere: true,
      recalledItem: (item) => recalledItem(sessionId, item),
      assistant: () => ({ name: "Assistant", avatar: h("span", { class: "avatar cto assistant" }, icon("spark")) }),
      banners: [modelNotice(catalog, signal), this.#archivedBar.element],
      openModelSettings: () => openModelSetup(catalog),
      // So that a reload does not go back to where the reader no longer is.
      onLatest: () => signal.aborted || history.replaceState(null, "", chatUrl(sessionId)),
      onRefused,
    });
    this.element = this.#chat.element;
    const gauge = h("div", { class: "wide-only" }, this.#chat.gauge.element);
    this.tools = [gauge, this.#chat.tools.buttons, chatMenuButton(chats, sessionId)];
    for (const source of [chats, catalog]) source.addEventListener("change", () => this.#draw(), { signal });
    document.addEventListener("visibilitychange", () => this.#markRead(), { signal });
    this.#draw();
  }

  /** Goes to what the address asks for. */
  arrive() {
    const { place, words, card } = destination();
    this.#chat.focus();
    if (place) this.#chat.showPlace({ place, words });
    else if (card) this.#chat.showWhatWaits(card);
    else this.#chat.showLatest();
  }

  toggleTerminal() {
    this.#chat.tools.toggleTerminal();
  }

  close() {
    this.#life.abort();
    this.#chat.close();
  }

  get #summary() {
    return this.#chats.find(this.sessionId);
  }

  #draw() {
    const summary = this.#summary;
    if (!summary) return;
    this.#controls.show(Object.assign({}, summary, ...this.#unsaved));
    this.#archivedBar.show(summary.archivedAt, () => summary.archivedAt && this.#archivedNotice());
    this.#markRead();
  }

  #archivedNotice() {
    const unarchive = () => this.#chat.report(() => this.#chats.change("unarchive", this.sessionId));
    const words = "This chat is archived, and its schedules rest.";
    return h("div", { class: "dock-bar" }, words, button("Unarchive", unarchive, "small"));
  }

  async #markRead() {
    if (!this.#summary?.unread || document.hidden || this.#markingRead) return;
    this.#markingRead = true;
    await this.#chats.change("markRead", this.sessionId).catch(() => {}); // the next change tries again
    this.#markingRead = false;
  }

  /** One at a time, so that the last choice is the one that stands. */
  #save(change) {
    const update = () => this.#chats.change("updateSession", this.sessionId, change);
    this.#unsaved.push(change);
    this.#draw();
    this.#saving = this.#saving.then(async () => {
      await this.#chat.report(update);
      this.#unsaved.shift();
      this.#draw();
    });
  }

  /** A message must not overtake the choice of model or access that was made for it. */
  async #call(action, args, commandId) {
    if (["chat.send", "chat.steer"].includes(action)) await this.#saving;
    return personalScope.call(action, args, commandId);
  }

  async #compact() {
    await this.#call("chat.compact", { sessionId: this.sessionId });
    return "Compacting, once no answer is running. The messages stay in the chat.";
  }
}
