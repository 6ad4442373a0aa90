import { fill, h, keepingFocus } from "../core/dom.js";
import { shortTime, timeElement } from "../core/format.js";
import { icon } from "../core/icons.js";
import { keep, recall } from "../core/storage.js";
import { Outcome, button, callout, field, hint } from "../core/widgets.js";
import { currentView, link, workUrl } from "../cto/links.js";
import { Preview } from "../landing/preview.js";
import { landingProgress } from "../landing/progress.js";
import { planEditor } from "../plans/editor.js";
import { landingChoice } from "../plans/proposal.js";
import { draftEditor, keptEdit } from "./draft-editor.js";
import { payloadView } from "./payload.js";
import { endingOf, isOpen } from "./status.js";

const MAY_BE_OWN = "If this repository is the project’s own, an owner can list it under Settings → Walls.";
/** A person can ask for these on the Work page, and the server can't tell that from an outside agent of theirs. */
const FROM_THE_PAGE = ["land", "delete_lane", "pull_request", "push", "allow_host", "plan"];
const PREVIEW_MS = 5000;
const [LONG_CHARACTERS, LONG_LINES] = [500, 10];

/** An outward act that waits for a yes, or is on its way. */
export class DraftCard {
  element = h("div", { class: "card draft", role: "group", tabIndex: -1 });
  #seat;
  #onReleased;
  #request;
  #drawn;
  #editor = null;
  #editedHash;
  #deciding = false;
  #preview;
  #previewing;
  #progress;
  #outcome = new Outcome();
  #note = h("textarea", { rows: 1, dir: "auto", placeholder: "A word to the model" });

  /** `onReleased()` is for when it no longer lingers. */
  constructor(seat, onReleased) {
    this.#seat = seat;
    this.#onReleased = onReleased;
    this.#note.addEventListener("input", () => keep(this.#noteKey, this.#note.value || null));
  }

  /** It stays after another's decision, while it holds this person's words or their decision did not count. */
  get lingers() {
    return Boolean(this.#editor) || this.#deciding;
  }

  show(request) {
    const isFirst = !this.#request;
    this.#request = request;
    if (isFirst) this.#resume();
    const { frozen, email, ownRemotes } = this.#seat.walls;
    const state = JSON.stringify([request, frozen, email, ownRemotes]);
    if (state !== this.#drawn) this.#draw();
    this.#drawn = state;
    this.#progress?.resume();
    if (request.kind === "land" && request.payload.laneId) this.#keepFresh();
  }

  /** The base and the lane's files go on changing while a landing waits for its yes. */
  #keepFresh() {
    clearTimeout(this.#previewing);
    if (this.#request.status !== "held") return;
    this.#preview ??= new Preview(this.#seat, this.#request.payload.laneId, () => this.#draw(), this.#request.id);
    if (!document.hidden) this.#preview.refresh();
    this.#previewing = setTimeout(() => this.element.isConnected && this.#keepFresh(), PREVIEW_MS);
  }

  get #asOfNow() {
    const { payload, card } = this.#request;
    const landing = this.#preview?.landing;
    return landing && landing.commit === payload.commit ? this.#preview.card : card;
  }

  get #isEditable() {
    return this.#request.kind === "plan" || this.#request.card.editable.length > 0;
  }

  get #noteKey() {
    return `draft-note:${this.#request.id}`;
  }

  /** With what was typed before the page was left. */
  #resume() {
    this.#note.value = recall(this.#noteKey) ?? "";
    if (keptEdit(this.#request) && this.#isEditable) this.#openEditor();
  }

  #draw() {
    const request = this.#request;
    const { name, icon: iconName, isLocal: local } = request.card;
    const { status, askedFor, via, editedBy, createdAt } = request;
    const underWay = request.kind === "land" ? "in the queue" : `being ${this.#sent}`;
    const state = status === "held" ? "waiting for a yes" : isOpen(request) ? underWay : endingOf(request);
    const direct = FROM_THE_PAGE.includes(request.kind) ? `Asked for in ${askedFor}’s name` : null;
    const author = via === "api" ? (direct ?? `Drafted by an outside agent of ${askedFor}`) : `Drafted for ${askedFor}`;
    const unchanged = local ? " Nothing has been done yet." : " Nothing has left.";
    const title = h("strong", {}, name.endsWith("?") ? name : `${name}, ${state.toLowerCase()}`);
    this.element.setAttribute("aria-label", `${name} draft`);
    const content = [
      h("div", { class: "card-title" }, icon(iconName), title, timeElement(createdAt)),
      hint(author, editedBy && `, and edited by ${editedBy}`, ".", status === "held" && !request.problem && unchanged),
      status === "held" ? this.#held() : this.#decided(),
    ];
    keepingFocus(this.element, () => fill(this.element, content));
  }

  get #sent() {
    return this.#request.card.isLocal ? "carried out" : "sent";
  }

  get #payload() {
    return payloadView({ ...this.#request, card: this.#asOfNow }, this.#seat.walls.email.address);
  }

  #held() {
    const { problem, alreadySent, payloadHash, editedBy } = this.#request;
    const overtaken = `${editedBy} has changed it to this meanwhile. Saving yours replaces it.`;
    const warning = this.#asOfNow.warnings.join(" ");
    return [
      warning && callout("warning", warning),
      alreadySent && callout("warning", repeatWarning(alreadySent)),
      this.#editor && payloadHash !== this.#editedHash && [callout("warning", overtaken), this.#payload],
      !this.#editor && this.#payload,
      this.#linkToDiff(),
      problem && callout("danger", `Not ${this.#sent}. ${problem}`),
      this.#editor ?? this.#decisions(),
    ];
  }

  /** On the Work page, the diff is a tab below the card. */
  #linkToDiff() {
    const { kind, payload } = this.#request;
    if (kind !== "land" || !payload.laneId || currentView() === "work") return null;
    return h("p", {}, link(workUrl(this.#seat.project.id, { lane: payload.laneId, tab: "changes" }), "See the changes"));
  }

  #decided() {
    if (this.#editor) {
      const late = `${this.#request.decidedBy} decided first, so your edit can’t be saved.`;
      return [callout("warning", late), this.#payload, this.#editor];
    }
    if (this.#request.kind === "land" && isOpen(this.#request)) {
      this.#progress ??= landingProgress(this.#seat, this.#request.id);
      this.#progress.resume();
      return [h("p", { dir: "auto" }, this.#request.card.headline), this.#progress.element];
    }
    const close = this.#deciding && !isOpen(this.#request) && button("Close", () => this.#release());
    return [this.#payload, h("div", { class: "actions" }, close, this.#outcome.element)];
  }

  #decisions() {
    if (!this.#seat.canWrite) return hint("Waiting for a member to decide.");
    if (this.#request.card.needsAnOwner && !this.#seat.isOwner) return hint("Waiting for an owner to decide.");
    const { kind, payload, alreadySent, via } = this.#request;
    const { frozen, ownRemotes } = this.#seat.walls;
    const { body } = this.#request.card;
    const decide = (decision) => () => this.#outcome.of(() => this.#decide(decision));
    const approve = button(alreadySent ? "Approve and send again" : "Approve", decide("approve"), "primary");
    approve.disabled = frozen;
    const edit = this.#isEditable && button("Edit", () => this.#edit());
    const isLong = body && (payload[body].length > LONG_CHARACTERS || payload[body].split("\n").length > LONG_LINES);
    return [
      kind === "plan" && landingChoice(payload, (changes) => this.#outcome.of(() => this.#call("walls.editRequest", { changes }))),
      via === "chat" && field("Note (optional)", this.#note),
      isLong && hint(`It goes to ${[payload.to ?? payload.repository ?? payload.identifier].flat().join(", ")}.`),
      h("div", { class: "actions" }, approve, edit, button("Deny", decide("deny")), this.#outcome.element),
      kind === "push" && !payload.force && !ownRemotes.includes(payload.to) && hint(MAY_BE_OWN),
      frozen && hint("It can’t be approved while everything outward is frozen."),
    ];
  }

  async #decide(decision) {
    this.#deciding = true;
    await this.#call("walls.decide", { decision, note: this.#note.value });
    keep(this.#noteKey, null);
    this.#release();
  }

  #openEditor() {
    this.#editedHash = (keptEdit(this.#request) ?? this.#request).payloadHash;
    const save = (changes) => this.#call("walls.editRequest", { changes });
    this.#editor = (this.#request.kind === "plan" ? planEditor : draftEditor)(this.#request, { save, close: () => this.#release() });
  }

  #edit() {
    this.#openEditor();
    this.#draw();
    this.#editor.querySelector(this.#request.kind === "plan" ? "input" : "textarea").focus();
  }

  #release() {
    [this.#editor, this.#deciding] = [null, false];
    this.#outcome.show();
    this.#draw();
    this.#onReleased();
  }

  /** With the hash of what is on show. */
  async #call(action, args) {
    const { id, payloadHash } = this.#request;
    try {
      await this.#seat.call(action, { id, payloadHash, ...args });
    } finally {
      await this.#seat.refreshWalls().catch(() => {}); // the next change reads them again
    }
  }
}

const repeatWarning = ({ at, certain }) =>
  `${certain ? "Already sent" : "May already have been sent"}: the very same, ${shortTime(at)}.`;
