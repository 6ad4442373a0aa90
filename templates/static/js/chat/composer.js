import { newCommandId } from "../core/api.js";
import { h, isComposing, isSendKey, isTouchOnly } from "../core/dom.js";
import { keep, recall } from "../core/storage.js";
import { Outcome, button, iconButton } from "../core/widgets.js";
import { filePicker, takeDroppedFiles, takePastedFiles } from "./attachments/sources.js";
import { Tray } from "./attachments/tray.js";
import { commandHint } from "./command-hint.js";
import { CommandMenu } from "./command-menu.js";

const CONFIRMATION_MS = 5000;

/** The text box. Text and files leave it only once the server has taken them. */
export class Composer {
  #input = h("textarea", { rows: 1, dir: "auto", "aria-label": "Message" });
  #send = iconButton("arrowUp", "Send", () => this.#submit(), "send");
  #stop = iconButton("stop", "Stop", () => this.#options.stop(), "stop");
  #steer = button("Send now", () => this.#submit({ steer: true }), "steer");
  #keys = h("p", { class: "keys", "aria-hidden": "true" });
  #outcome = new Outcome();
  #menu;
  #tray;
  #options;
  #busy = false;
  #submitting = false;
  #attempt;
  #fading;

  /**
   * Takes `draftKey`, `commands`, `upload(file)`, `send({ text, attachments, commandId, steer })` and `stop()`. It may
   * take `settings` to show inside the box, `tools` to show below it, and `onTaken()` for when the draft has gone.
   */
  constructor(options) {
    this.#options = options;
    this.#menu = new CommandMenu(this.#input, options.commands, (item) => this.#pick(item));
    const draft = recall(options.draftKey);
    this.#input.value = draft?.text ?? "";
    this.#attempt = draft?.attempt ?? null;
    this.#tray = new Tray({
      attachments: draft?.attachments ?? [],
      upload: options.upload,
      onChange: () => this.#changed(),
      returnFocus: () => this.focus(),
    });
    takePastedFiles(this.#input, (files) => this.#attach(files));
    this.#input.oninput = () => this.#edited();
    this.#input.onkeydown = (event) => this.#onKey(event);
    this.#input.onblur = () => this.#menu.close();
    // Keeps a phone's keyboard open.
    const controls = [this.#stop, this.#steer, this.#send];
    for (const control of controls) control.onmousedown = (event) => event.preventDefault();
    this.#steer.title = "Into the running turn, instead of after it";
    const picker = filePicker((files) => this.#attach(files));
    const box = h(
      "div",
      { class: options.settings ? "composer-box two-rows" : "composer-box" },
      this.#menu.element,
      this.#tray.element,
      !options.settings && picker,
      this.#input,
      options.settings && [picker, options.settings],
      h("div", { class: "composer-controls" }, controls),
    );
    const footer = h("div", { class: "composer-footer" }, this.#keys, options.tools);
    this.element = h("div", { class: "composer" }, this.#outcome.element, box, footer);
    this.#drawControls();
    requestAnimationFrame(() => this.#resize());
  }

  set busy(busy) {
    if (busy === this.#busy) return;
    this.#busy = busy;
    this.#drawControls();
    this.#resize();
  }

  set placeholder(text) {
    this.#input.placeholder = text;
  }

  focus() {
    if (!isTouchOnly()) this.#input.focus();
  }

  /** Puts a beginning before what is typed, for the writer to finish. */
  prefill(text, replaceable) {
    const earlier = replaceable.find((each) => this.#input.value.startsWith(each)) ?? "";
    this.#input.value = text + this.#input.value.slice(earlier.length);
    this.#input.focus();
    this.#edited();
  }

  takeFilesDroppedOn(zone) {
    takeDroppedFiles(zone, (files) => this.#attach(files));
  }

  clearConfirmation() {
    if (!this.#outcome.element.matches(".failed")) this.#outcome.show();
  }

  /** Runs an action, and shows its failure or the confirmation that it resolves to. Tells whether it succeeded. */
  async report(action) {
    clearTimeout(this.#fading);
    this.#outcome.show();
    try {
      this.#outcome.show(await action());
      this.#fading = setTimeout(() => this.#outcome.show(), CONFIRMATION_MS);
      return true;
    } catch (error) {
      clearTimeout(this.#fading);
      this.#outcome.fail(error);
      return false;
    }
  }

  get #isEmpty() {
    return !this.#input.value.trim() && this.#tray.isEmpty;
  }

  #attach(files) {
    this.#outcome.show();
    this.#tray.add(files);
    this.focus();
  }

  #onKey(event) {
    if (isComposing(event)) return;
    if (this.#menu.handleKey(event)) return event.preventDefault();
    if (!isSendKey(event)) return;
    event.preventDefault();
    this.#submit({ steer: this.#busy && (event.ctrlKey || event.metaKey) });
  }

  #pick({ text, run }) {
    if (run) return this.#submit({ picked: run });
    this.#input.value = text;
    this.#edited();
  }

  async #submit({ picked, steer = false } = {}) {
    const typed = this.#input.value;
    if (this.#submitting || this.#isEmpty) return;
    this.#menu.close();
    this.#submitting = true;
    this.#drawControls();
    const taken = await this.report(picked ?? (() => this.#act(typed, steer)));
    this.#submitting = false;
    // What was typed in the meantime stays.
    if (taken && this.#input.value.startsWith(typed)) this.#input.value = this.#input.value.slice(typed.length);
    this.#changed();
    if (taken) this.#options.onTaken?.();
  }

  async #act(typed, steer) {
    const text = typed.trim();
    const call = this.#menu.parse(text);
    if (call?.command.needsArgument && !call.argument) {
      throw new Error(`Use it like this: /${call.command.name} ${call.command.argument}`);
    }
    if (call) return call.command.run(call.argument);
    const hint = commandHint(typed, this.#options.commands.map(({ name }) => name));
    if (hint) throw new Error(hint);
    const attachments = (await this.#tray.uploaded()).map(({ path }) => ({ path }));
    // A send whose reply was lost may have been stored, so the same message goes again under the same id.
    const isSame = JSON.stringify([this.#attempt?.text, this.#attempt?.attachments]) === JSON.stringify([text, attachments]);
    if (!isSame) this.#attempt = { text, attachments, steer, commandId: newCommandId() };
    this.#saveDraft();
    try {
      await this.#options.send(this.#attempt);
      this.#attempt = null;
      this.#tray.dropSent(attachments);
    } catch (error) {
      if (error.refused) this.#attempt = null;
      throw error;
    }
  }

  #edited() {
    this.#outcome.show();
    this.#changed();
    this.#menu.update();
  }

  #changed() {
    this.#saveDraft();
    this.#drawControls();
    this.#resize();
  }

  #saveDraft() {
    const [text, { attachments }] = [this.#input.value, this.#tray];
    keep(this.#options.draftKey, text || attachments.length ? { text, attachments, attempt: this.#attempt } : null);
  }

  #resize() {
    const box = this.#input.parentElement;
    // The box holds its height while the text is measured, or the thread above would lose its place.
    box.style.minHeight = `${box.offsetHeight}px`;
    this.#input.style.height = "auto";
    this.#input.style.height = `${this.#input.scrollHeight}px`;
    box.style.minHeight = "";
  }

  #drawControls() {
    const empty = this.#isEmpty;
    this.#stop.hidden = !this.#busy;
    this.#send.hidden = this.#busy && empty;
    this.#steer.hidden = !this.#busy || empty || this.#menu.parse(this.#input.value.trim()) !== null;
    this.#send.disabled = this.#steer.disabled = empty || this.#submitting;
    this.#keys.textContent = this.#busy
      ? "Enter queues a message · Ctrl+Enter sends it now · Esc stops the answer"
      : "Enter sends · Shift+Enter adds a line · / shows commands";
  }
}
