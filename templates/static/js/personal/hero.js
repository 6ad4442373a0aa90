import { Composer } from "../chat/composer.js";
import { toolButton } from "../chat/tools.js";
import { command, needsServer } from "../core/api.js";
import { h } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { keep, recall } from "../core/storage.js";
import { button } from "../core/widgets.js";
import { draftKey } from "./addresses.js";
import { Controls } from "./controls.js";
import { modelNotice } from "./model-setup.js";
import { openShortcuts } from "./shortcuts.js";

const SUGGESTIONS = [
  ["pencil", "Draft a message", "Draft a message that "],
  ["question", "Explain a topic", "Explain in plain words "],
  ["list", "Plan something", "Help me plan "],
  ["file", "Summarize a text", "Summarize this: "],
];
const LAST_MODEL = "chat-model";

/** The page before there is a chat. The first message makes one. */
export class Hero {
  sessionId = null;
  #life = new AbortController();
  #options;
  #controls;
  #composer;
  #chosenModel = recall(LAST_MODEL);
  /** Not kept from chat to chat, so that wider access is always a choice. */
  #permissionMode = "default";
  #started = null;

  /** Takes the `chats`, the `catalog`, and `onStarted(sessionId, { withTerminal })`. */
  constructor(options) {
    this.#options = options;
    const { catalog } = options;
    const { signal } = this.#life;
    this.#controls = new Controls(catalog, (change) => this.#choose(change));
    this.#composer = new Composer({
      draftKey: draftKey(null),
      commands: [{ name: "help", description: "List the keys", run: openShortcuts }],
      settings: this.#controls.element,
      upload: (file) => command("personalChats.saveTempAttachment", file),
      send: (message) => this.#start(message).catch(needsServer("Starting a chat")),
      onTaken: () => this.#started && this.#enter(),
    });
    this.#composer.placeholder = "Ask anything";
    const beginnings = SUGGESTIONS.map((suggestion) => suggestion[2]);
    const chip = ([iconName, label, beginning]) =>
      button([icon(iconName), label], () => this.#composer.prefill(beginning, beginnings));
    const content = [
      h("h2", {}, "What can I help with?"),
      h("p", { class: "lead" }, "Only you can see your chats. They belong to no project."),
      modelNotice(catalog, signal),
      this.#composer.element,
      h("div", { class: "suggestions", role: "group", "aria-label": "Suggestions" }, SUGGESTIONS.map(chip)),
    ];
    this.element = h("div", { class: "hero" }, h("div", { class: "column" }, content));
    this.tools = h("div", { class: "chat-tools" }, this.#terminalButton());
    this.#composer.takeFilesDroppedOn(this.element);
    catalog.addEventListener("change", () => this.#draw(), { signal });
    this.#draw();
  }

  arrive() {
    this.#composer.focus();
  }

  close() {
    this.#life.abort();
  }

  /** The last one chosen, for as long as it is ready. */
  get #model() {
    const { catalog } = this.#options;
    if (!catalog.value) return this.#chosenModel;
    return this.#chosenModel && catalog.infoOf(this.#chosenModel) ? this.#chosenModel : catalog.firstChoice;
  }

  #choose({ permissionMode, ...ofModel }) {
    if (permissionMode) this.#permissionMode = permissionMode;
    else keep(LAST_MODEL, (this.#chosenModel = { ...this.#model, ...ofModel }));
    this.#draw();
  }

  #draw() {
    this.#controls.show({ ...this.#model, permissionMode: this.#permissionMode });
  }

  async #start({ text, attachments, commandId }) {
    const { catalog, chats } = this.#options;
    if (!this.#model) await catalog.refresh();
    if (!this.#model) throw catalog.error ?? new Error("No model is ready, so nothing was sent.");
    const settings = { ...this.#model, permissionMode: this.#permissionMode };
    // A message that goes again, after a lost reply, must find the chat that was made for it.
    const { sessionId } = await command("personalChats.create", settings, { commandId: `${commandId}-chat` });
    try {
      await command("personalChats.send", { sessionId, text, attachments }, { commandId });
    } catch (error) {
      if (error.refused) await chats.change("delete", sessionId).catch(() => {}); // or each try would leave an empty chat
      throw error;
    }
    await chats.refresh();
    this.#started = sessionId;
  }

  /** What was typed while the message was on its way goes along. */
  #enter() {
    if (this.#life.signal.aborted) return;
    keep(draftKey(this.#started), recall(draftKey(null)));
    keep(draftKey(null), null);
    this.#options.onStarted(this.#started, { withTerminal: false });
  }

  #terminalButton() {
    const control = toolButton("terminal", "Terminal", async () => {
      control.disabled = true;
      await this.#composer.report(async () => {
        const { sessionId } = await command("personalChats.terminalCreate");
        await this.#options.chats.refresh();
        if (!this.#life.signal.aborted) this.#options.onStarted(sessionId, { withTerminal: true });
      });
      control.disabled = false;
    });
    return control;
  }
}
