import { arrange, fill, h, isSendKey, keepingFocus, uniqueId } from "../../core/dom.js";
import { withoutMarkdown } from "../../core/plain-text.js";
import { Outcome, button, iconButton } from "../../core/widgets.js";
import { conflictNotice, isEditConflict } from "../conflict.js";
import { attribution } from "./attribution.js";
import { openForget } from "./forget.js";
import { ChangeList } from "./history.js";

const REACH = {
  cut: ["Cut short", "The prompt has only the start of this fact."],
  no: ["Not in prompt", "The prompt has no room for it, so it is found only by search. Pin it to give it room."],
};
const ARCHIVED = { overflow: "Memory was full", removed: "Removed", corrected: "Superseded" };

/** One fact, with what can be done to it. A redraw leaves a correction that is being typed alone. */
export class FactRow {
  #text = h("p", { class: "fact-text", dir: "auto", id: uniqueId() });
  #meta = h("p", { class: "meta" });
  #actions = h("div", { class: "fact-actions", role: "group", "aria-labelledby": this.#text.id });
  #more = iconButton("more", "Actions", () => this.#toggleActions(), "fact-more");
  #outcome = new Outcome();
  element = h("li", { class: "fact", tabIndex: -1 });
  #seat;
  #bar;
  #fact;
  #controls;
  #editor = null;
  #history = null;

  constructor(seat, bar, fact) {
    this.#seat = seat;
    this.#bar = bar;
    this.#controls = {
      pin: iconButton("pin", "Pin", () => this.#pin()),
      correct: iconButton("pencil", "Correct", () => this.#edit()),
      archive: iconButton("archive", "Archive", () => this.#archive()),
      restore: button("Restore", () => this.#change("cto.restoreFacts", "Restored."), "small"),
      history: iconButton("clock", "History", () => this.#toggleHistory()),
      forget: iconButton("eraser", "Forget…", () => this.#forget()),
    };
    this.#more.ariaExpanded = this.#controls.history.ariaExpanded = false;
    this.update(fact);
  }

  get editing() {
    return Boolean(this.#editor);
  }

  update(fact) {
    if (JSON.stringify(fact) === JSON.stringify(this.#fact)) return;
    this.#fact = fact;
    const { text, pinned, inPrompt, archivedBecause } = fact;
    const [reach, why] = (!archivedBecause && REACH[inPrompt]) || [];
    keepingFocus(this.element, () => {
      fill(this.#text, withoutMarkdown(text));
      fill(
        this.#meta,
        attribution(this.#seat, fact),
        pinned && !archivedBecause && h("span", { class: "tag accent" }, "Pinned"),
        reach && h("span", { class: "tag caution", title: why }, reach),
        archivedBecause && h("span", { class: "tag" }, ARCHIVED[archivedBecause] ?? archivedBecause),
      );
    });
    this.#controls.pin.ariaPressed = pinned;
    this.#controls.pin.title = pinned ? "Unpin" : "Pin";
    this.#draw();
  }

  refreshHistory() {
    return this.#history?.refresh();
  }

  #draw() {
    const { pin, correct, archive, restore, history, forget } = this.#controls;
    const changes = this.#fact.archivedBecause ? [restore] : [pin, correct, archive];
    const body = this.#editor ? [this.#editor] : [this.#text, this.#more, this.#meta, this.#actions];
    keepingFocus(this.element, () => {
      arrange(this.#actions, [
        ...(this.#seat.canWrite ? changes : []),
        history,
        ...(this.#seat.isOwner ? [forget] : []),
      ]);
      arrange(this.element, [...body, this.#outcome.element, this.#history?.element].filter(Boolean));
    });
  }

  #change(action, words, args = { factIds: [this.#fact.id] }) {
    return this.#outcome.of(() => this.#bar.change(action, args, words));
  }

  #archive() {
    this.#change("cto.archiveFacts", "Archived.", { factIds: [this.#fact.id], baseTexts: [this.#fact.text] });
  }

  #pin() {
    const pinned = !this.#fact.pinned;
    const args = { factId: this.#fact.id, pinned, baseText: this.#fact.text };
    this.#change("cto.pinFact", pinned ? "Pinned." : "Unpinned.", args);
  }

  #edit() {
    const text = h("textarea", { rows: 2, dir: "auto", "aria-label": "Correction", value: this.#fact.text });
    const close = () => {
      this.#editor = null;
      this.#outcome.show();
      this.#draw();
    };
    const opened = this.#fact.text;
    const conflict = h("div");
    const keepBoth = async () => {
      await this.#seat.call("cto.saveMemory", { fact: text.value });
      close();
      await this.#bar.report("Both are kept.");
    };
    const offerChoice = async (error) => {
      const lists = await Promise.all([false, true].map((archived) => this.#seat.call("cto.listFacts", { archived })));
      const theirs = lists.flatMap(({ facts }) => facts).find(({ id }) => id === this.#fact.id);
      const choices = [
        theirs && ["Replace it with mine", () => this.#outcome.of(() => save(theirs.text))],
        ["Keep both", () => this.#outcome.of(keepBoth)],
        ["Discard mine", close],
      ];
      fill(conflict, conflictNotice(error.message, choices.filter(Boolean)));
    };
    const save = async (baseText = opened) => {
      const args = { factId: this.#fact.id, text: text.value, baseText };
      try {
        if (text.value.trim() !== baseText) await this.#bar.change("cto.correctFact", args, "Corrected.");
      } catch (error) {
        if (isEditConflict(error)) return offerChoice(error);
        throw error;
      }
      close();
      this.element.scrollIntoView({ block: "nearest" }); // a correction is the newest fact
    };
    const onsubmit = (event) => {
      event.preventDefault();
      this.#outcome.of(() => save());
    };
    const onkeydown = (event) => {
      if (event.target === text && isSendKey(event)) return onsubmit(event);
      if (event.key !== "Escape" || event.isComposing) return;
      event.preventDefault(); // or the sheet would close too
      close();
    };
    const submit = h("button", { class: "button small primary" }, "Save correction");
    const hint = h("span", { class: "hint" }, "The old wording goes to the archive.");
    const actions = h("div", { class: "actions" }, submit, button("Cancel", close, "small"), hint);
    this.#editor = h("form", { class: "field", onsubmit, onkeydown }, text, conflict, actions);
    this.#draw();
    text.focus();
  }

  #toggleActions() {
    this.#more.ariaExpanded = this.element.classList.toggle("shows-actions");
  }

  #toggleHistory() {
    this.#history = this.#history ? null : new ChangeList(this.#seat, this.#bar, this.#fact.id);
    this.#controls.history.ariaExpanded = Boolean(this.#history);
    this.#draw();
    this.refreshHistory()?.catch((error) => this.#outcome.fail(error));
  }

  #forget() {
    const { id, text } = this.#fact;
    openForget(this.#seat.project, { factId: id, text }, () => this.#bar.report("Forgotten."));
  }
}
