import { h, keepingFocus, region } from "../core/dom.js";
import { shortTime } from "../core/format.js";
import { Outcome, loading } from "../core/widgets.js";
import { Drafts } from "../diff/drafts.js";
import { reviewSummary } from "../diff/findings.js";
import { Notes, isAbout } from "../diff/notes.js";
import { DiffPart } from "../diff/part.js";
import { openReview } from "../diff/send.js";
import { Toolbar } from "../diff/toolbar.js";
import { FileTree } from "../diff/tree.js";
import { Viewport } from "../diff/viewport.js";

/**
 * @typedef {{ chat: Api.Result<"work.get"> | null, lane: Api.Result<"work.get">["lane"] }} Subject
 * @typedef {Api.Result<"lanes.listChanges">} Changes
 * @typedef {{ board: import("./board.js").Board, signal: AbortSignal }} Context
 * @typedef {import("../diff/file.js").FileView} FileView
 */

/** As in diff.css, which hides the choice below this width. */
const NARROWEST_SPLIT = 620;
const LEAST_HEIGHT = 360;
const LONGEST_QUOTE = 500;

/**
 * What will land, and apart from it what is not committed. A deleted lane has the diff of its last proof.
 * @param {Context} context
 */
export function changesPanel(context) {
  const panel = new ChangesPanel(context);
  return { content: panel.element, show: (/** @type {Subject} */ subject) => panel.show(subject) };
}

class ChangesPanel {
  #problem = new Outcome();
  #news = new Outcome();
  #summary = region("div", { class: "review-summary-place", tabIndex: null });
  #scroller = h("div", { class: "diff-scroller stack", tabIndex: -1 });
  #loading = loading("Reading the changes");
  #notes = new Notes();
  #toolbar = new Toolbar({ onScope: () => this.#read(), onLayout: () => this.#draw(), onReview: () => this.#openReview() });
  /** @type {WeakMap<FileView, (line: import("../diff/rows.js").Line) => void>} */
  #commenters = new WeakMap();
  /** @type {Subject | undefined} */
  #subject;
  /** @type {Changes | undefined} */
  #changes;
  /** @type {Drafts | null} */
  #drafts = null;
  #reading = Promise.resolve();
  #reads = 0;
  #hasRoomToSplit = false;
  #context;
  #committed;
  #uncommitted;
  #tree;

  /** @param {Context} context */
  constructor(context) {
    const { board, signal } = context;
    const viewport = new Viewport(this.#scroller, signal);
    this.#context = context;
    this.#committed = new DiffPart("What will land", board, viewport);
    this.#uncommitted = new DiffPart("Not committed", board, viewport);
    this.#tree = new FileTree(this.#scroller, (view) => this.#goToFile(view), signal);
    this.#scroller.append(this.#loading, this.#summary.element, this.#committed.element, this.#uncommitted.element);
    const body = h("div", { class: "diff-body" }, this.#tree.element, this.#scroller);
    this.element = h("div", { class: "diff-panel" }, this.#toolbar.element, this.#problem.element, this.#news.element, body);
    const sizes = new ResizeObserver(([{ contentRect }]) => {
      if (this.#hasRoomToSplit === contentRect.width >= NARROWEST_SPLIT) return;
      this.#hasRoomToSplit = !this.#hasRoomToSplit;
      this.#draw();
    });
    sizes.observe(this.element);
    signal.addEventListener("abort", () => sizes.disconnect());
  }

  /** @param {Subject} subject */
  show(subject) {
    this.#subject = subject;
    if (subject.chat && !this.#drafts && this.#mayReview) {
      this.#drafts = new Drafts(subject.chat.sessionId, this.#context.signal);
      this.#drafts.addEventListener("change", () => {
        this.#news.show();
        this.#draw();
      });
    }
    if (!this.#reads) this.#read();
  }

  get #mayReview() {
    const lane = this.#subject?.lane;
    return this.#context.board.project.role !== "viewer" && Boolean(lane && !lane.isPrimary && !lane.deletedAt);
  }

  /** Reads go one after another, since each tells the server which files the page has. */
  #read() {
    this.#reads++;
    this.#reading = this.#reading
      .then(() => this.#readNow())
      .catch((error) => this.#problem.fail(error))
      .finally(() => {
        this.#reads--;
        this.#loading.remove();
      });
    return this.#reading;
  }

  async #readNow() {
    if (!this.#subject) return;
    const { laneId } = this.#subject.lane;
    const known = [this.#committed.diffId, this.#uncommitted.diffId].filter(Boolean);
    const sinceReview = this.#toolbar.wantsSinceReview;
    const changes = await this.#context.board.call("lanes.listChanges", { laneId, sinceReview, known });
    const isNewCommit = changes.commit !== this.#changes?.commit && changes.isSinceReview === this.#changes?.isSinceReview;
    this.#changes = changes;
    this.#problem.show();
    keepingFocus(this.#scroller, () => {
      this.#committed.take(laneId, changes.committed, isNewCommit);
      this.#uncommitted.take(laneId, changes.uncommitted, false);
      this.#draw();
    });
  }

  #draw() {
    const subject = this.#subject;
    const changes = this.#changes;
    if (!subject || !changes) return;
    const { lane, chat } = subject;
    const untracked = changes.untracked ?? [];
    const hasEdits = lane.isPrimary || this.#uncommitted.views.size + untracked.length > 0;
    this.#committed.element.hidden = lane.isPrimary;
    this.#committed.describe(wordsFor(subject, changes, this.#committed));
    this.#uncommitted.element.hidden = !changes.uncommitted || !hasEdits;
    this.#uncommitted.describe({ about: lane.isPrimary ? "Not committed." : "Not committed, so this stays behind.", untracked });
    this.#tree.show([this.#committed, this.#uncommitted]);
    this.#toolbar.show({
      hasFiles: this.#committed.views.size + this.#uncommitted.views.size > 0,
      wasReviewed: Boolean(changes.lastReview),
      mayReview: this.#mayReview,
      unsent: (this.#drafts?.written.length ?? 0) + (this.#drafts?.note.trim() ? 1 : 0),
    });
    const review = chat?.delegation?.review;
    const isCurrent = review?.commit === changes.commit;
    this.#summary.show([review, isCurrent], () => review && reviewSummary(review, isCurrent ? (finding) => this.#goToFinding(finding) : null));
    // Since a review, the old file is another than the one whose lines the reviewer counted.
    const findings = review && isCurrent ? review.findings.filter(({ side }) => side === "after" || !changes.isSinceReview) : [];
    keepingFocus(this.#scroller, () => this.#drawFiles(findings));
  }

  /** @param {import("../diff/findings.js").Finding[]} findings */
  #drawFiles(findings) {
    const isSplit = this.#toolbar.wantsSplit && this.#hasRoomToSplit;
    const flagged = new Set(this.#subject?.chat?.delegation?.proof?.flaggedTests.map(({ path }) => path));
    /** @param {FileView} view A new or a deleted file has only one side. */
    const splits = (view) => isSplit && view.file.status === "modified";
    for (const [path, view] of this.#committed.views) {
      const { notes, strays } = this.#notes.on(view.file, findings, this.#drafts);
      const isWhole = Boolean(this.#changes?.conflicts?.includes(path));
      const isFlagged = flagged.has(path) || flagged.has(view.file.renamedFrom ?? path);
      view.show({ isSplit: splits(view), notes, strays, isWhole, isFlagged, onComment: this.#commenterFor(view) });
      this.#tree.showNotes(view, notes.length + strays.length);
    }
    for (const view of this.#uncommitted.views.values()) {
      view.show({ isSplit: splits(view), notes: [], strays: [], isWhole: false, isFlagged: false, onComment: null });
    }
  }

  /** @param {FileView} view */
  #commenterFor(view) {
    const drafts = this.#drafts;
    if (!drafts || !this.#mayReview) return null;
    /** @param {import("../diff/rows.js").Line} line */
    const begin = ({ before, after, text }) => {
      const side = after ? "after" : "before";
      const seen = { quote: text.slice(0, LONGEST_QUOTE), version: view.file[side], diffId: this.#committed.diffId };
      this.#makeRoom();
      this.#notes.focus(drafts.begin({ path: view.file.path, side, line: after ?? before ?? 0, ...seen }));
    };
    if (!this.#commenters.has(view)) this.#commenters.set(view, begin);
    return this.#commenters.get(view) ?? null;
  }

  /** @param {FileView} view */
  #goToFile({ element }) {
    this.#toolbar.closeFiles();
    this.#makeRoom();
    element.open = true;
    element.scrollIntoView({ block: "start" });
    element.querySelector("summary")?.focus({ preventScroll: true });
  }

  /** @param {import("../diff/findings.js").Finding} finding */
  async #goToFinding(finding) {
    if (this.#changes?.isSinceReview && (finding.side === "before" || !this.#committed.views.has(finding.path))) {
      this.#toolbar.showAllChanges();
      await this.#read();
    }
    const view = [...this.#committed.views.values()].find(({ file }) => isAbout(finding, file));
    this.#makeRoom();
    await view?.reveal(finding);
    const element = this.#notes.elementOf(finding);
    if (!element.isConnected) return view && this.#goToFile(view);
    element.scrollIntoView({ block: "center" });
    element.focus({ preventScroll: true });
  }

  /** On a phone, what is above the tabs can leave room for only a few lines. */
  #makeRoom() {
    if (this.#scroller.clientHeight < LEAST_HEIGHT) this.#toolbar.expand();
  }

  #openReview() {
    if (!this.#subject) return;
    const { chat, lane } = this.#subject;
    /** @param {string} news */
    const onDone = (news) => {
      this.#news.show(news);
      this.#read();
    };
    const { board } = this.#context;
    openReview({ board, drafts: this.#drafts, sessionId: chat?.sessionId, laneId: lane.laneId, diffId: this.#committed.diffId, onDone });
  }
}

/**
 * Returns what the heading of the committed diff says.
 * @param {Subject} subject
 * @param {Changes} changes
 * @param {DiffPart} part
 */
function wordsFor({ chat, lane }, { commit, committed, isSinceReview, lastReview, conflicts = [] }, part) {
  if (lane.deletedAt) {
    const nothing = committed ? "No changes" : "The lane was deleted, and no proof holds its diff.";
    return { about: "The lane was deleted. This is the diff that was checked, at ", commit, nothing };
  }
  if (isSinceReview && lastReview) {
    const dropped = conflicts.filter((path) => !part.views.has(path));
    return {
      about: `Since your review of ${shortTime(lastReview.at)}, as of `,
      commit,
      nothing: dropped.length ? "No other changes since your review" : "No changes since your review",
      warning: dropped.length > 0 && `The lane no longer changes these files, which its base has changed: ${dropped.join(", ")}`,
    };
  }
  const hasLanded = chat?.delegation ? chat.delegation.stage === "landed" : lane.landedAt && !lane.hasFolder;
  return { about: hasLanded ? "This has landed, as of " : "This is what lands, as of ", commit };
}
