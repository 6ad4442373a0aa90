import { boot } from "../core/boot.js";
import { fill, h, keepingFocus } from "../core/dom.js";
import { timeElement } from "../core/format.js";
import { icon } from "../core/icons.js";
import { Outcome, button, copyButton, initial } from "../core/widgets.js";
import { attachedFiles } from "./attachments/view.js";
import { revealed } from "./cards/call-detail.js";
import { messageEditor } from "./message-editor.js";
import { isReport, reportView } from "./report.js";

const STATES = {
  queued: { tag: "Queued" },
  dispatched: { tag: "Sending now", note: "The model reads it at its next step." },
  inline: { tag: "Read mid-turn" },
  held: { tag: "Held", note: "It runs once there is room under the spending cap." },
  unprocessed: { tag: "Not read", note: "The turn was cut off before the model was known to have read this." },
  failed: { tag: "Cancelled" },
};
const firstLine = ({ text }) => revealed(text.split("\n")[0]);
/** The server wrote these for the model, so they are never shown as a person's words. */
const SYSTEM_LINES = {
  continuation: () => "Carrying on where the turn was cut off",
  draft_outcome: firstLine,
  nudge: ({ author }) => `${author} asked for a word on progress`,
};
/** No person typed these, though they were sent for one. */
const SENDERS = { opening: ["Opening turn", "spark"], order: ["CTO", "compass"], outside_agent: ["Outside agent", "code"], planned: ["Plan", "list"], schedule: ["Schedule", "clock"] };
const FENCE = /^(```[^\n`]*\n[^]*?^```[ \t]*$\n?)/m;
/** A person's words are shown as typed. Only what they fenced is set apart. */
const withCodeBlocks = (text) =>
  text.split(FENCE).map((part, at) => (at % 2 ? h("pre", { class: "plain", tabIndex: 0 }, h("code", {}, part)) : part));
const EDITABLE = ["queued", "held"];

/** A message to the model, with what can be done to it while it waits. The event with the highest sequence counts. */
export class Message {
  element = h("article", { tabIndex: -1 });
  event = null;
  #sequence = 0;
  #sentAt = null;
  #call;
  #proofUrl;
  #outcome = new Outcome();
  #editor = null;

  /** Without `call`, the reader may only watch. */
  constructor({ call, proofUrl }) {
    [this.#call, this.#proofUrl] = [call, proofUrl];
  }

  apply({ sequence, timestamp, event }) {
    if (sequence > this.#sequence) [this.event, this.#sequence] = [event, sequence];
    if (!this.#sentAt || timestamp < this.#sentAt) this.#sentAt = timestamp;
    this.#outcome.show();
    this.#draw();
  }

  #draw() {
    const { origin, author, deliveryState } = this.event;
    const { tag, note } = STATES[deliveryState] ?? {};
    const line = (isReport(this.event) ? firstLine : SYSTEM_LINES[origin])?.(this.event);
    const label = tag && !(line && deliveryState === "inline") && h("span", { class: `tag is-${deliveryState}` }, tag);
    const controls = this.#call && !this.#editor ? this.#controls().filter(Boolean) : [];
    const footer = (note || controls.length > 0) && [
      h("div", { class: "message-controls" }, note && h("p", { class: "hint" }, note), controls, this.#outcome.element),
    ];
    this.element.className = line ? "system-message" : `message from-person ${origin in SENDERS ? origin : ""}`;
    this.element.dataset.delivery = deliveryState;
    const content = !line ? this.#words(label) : isReport(this.event) ? this.#report(label) : this.#line(line, label);
    keepingFocus(this.element, () => fill(this.element, content, footer));
  }

  #line(line, label) {
    const tone = this.event.origin === "draft_outcome" && !/^(Sent|Carried out|Denied)/.test(line) ? "warning" : "";
    return h("p", { class: `divider ${tone}` }, h("span", {}, line), label);
  }

  #report(label) {
    const open = Boolean(this.element.querySelector(".report[open]"));
    return Object.assign(reportView(this.event, label, this.#proofUrl), { open });
  }

  #words(label) {
    const { text, attachments, author, origin } = this.event;
    const [sender, iconName] = SENDERS[origin] ?? [];
    const avatar = sender ? h("span", { class: "avatar neutral" }, icon(iconName)) : initial(author);
    return [
      h("div", { class: "message-avatar" }, avatar),
      h(
        "header",
        { class: "byline" },
        h("strong", {}, sender ?? author),
        timeElement(this.#sentAt),
        sender && h("span", {}, `sent for ${author}`),
        label,
        text && copyButton("Copy message", () => text),
      ),
      attachedFiles(attachments),
      // An edit stays open even if the message has gone meanwhile, so that its words are not lost.
      this.#editor ?? (text && h("div", { class: "bubble", dir: "auto" }, withCodeBlocks(text))),
    ];
  }

  #controls() {
    const { deliveryState: state, author, origin, handedOver } = this.event;
    const control = (label, run) => button(label, () => this.#outcome.of(run), "small");
    const plain = (label, action, args) => control(label, async () => void (await this.#change(action, args)));
    const sendNow = async () => {
      const { queued } = await this.#change("chat.dispatchSteer");
      return queued ? "The running turn can’t take it, so it runs next." : "";
    };
    const own = author === boot.user.name && !origin;
    return [
      state === "queued" && !origin && control("Send now", sendNow),
      EDITABLE.includes(state) && own && button("Edit", () => this.#edit(), "small"),
      EDITABLE.includes(state) && plain("Cancel", "chat.cancelSteer"),
      state === "dispatched" && !handedOver && plain("Take back", "chat.cancelDispatchedSteer"),
      state === "unprocessed" && plain("Run next", "chat.resolveUnprocessedMessage", { action: "run_next" }),
      state === "unprocessed" && plain("Dismiss", "chat.resolveUnprocessedMessage", { action: "dismiss" }),
    ];
  }

  async #change(action, args) {
    try {
      return await this.#call(action, { steerId: this.event.steerId, ...args });
    } catch (error) {
      throw error.code === "conflict" ? new Error("Too late: this message is no longer waiting.") : error;
    }
  }

  #edit() {
    const close = () => {
      this.#editor = null;
      this.#draw();
    };
    this.#editor = messageEditor(this.event.text, { save: (text) => this.#change("chat.editSteer", { text }), close });
    this.#draw();
    this.#editor.querySelector("textarea").focus();
  }
}
