import { h, region } from "../core/dom.js";
import { modelName, shortTime } from "../core/format.js";
import { withGitOutput } from "../core/git-output.js";
import { icon } from "../core/icons.js";
import { Outcome, button, callout, fold, hint } from "../core/widgets.js";
import { link, workUrl } from "../cto/links.js";
import { LandingOffer } from "../landing/offer.js";
import { Outbox } from "../walls/outbox.js";
import { endingOf, isOpen } from "../walls/status.js";
import { attemptOf, isUnderWay, kindOf, pullLink, standingTags, tag } from "./labels.js";

/** Above the tabs: what this work is, where it stands, and whatever of it waits for a person. */
export class Header {
  #title = region("div", { class: "work-title" });
  #notices = region("div", { class: "stack tight" });
  #failure = region("div", { role: "status" });
  #outcome = new Outcome();
  #offer;
  #closePane = button("Close pane", () => this.#outcome.of(() => this.#close()));
  #startNow = button("Start now", () => this.#outcome.of(() => this.#stopWaiting()));
  #context;
  #sessionId;
  #outbox;
  #asked = [];
  #proofId;
  #proofIdWhenAsked;

  constructor(context, laneId) {
    const { seat, signal } = context;
    this.#context = context;
    this.#offer = new LandingOffer(context, laneId, (land) => this.#outcome.of(() => this.#land(land)));
    const back = link(workUrl(seat.project.id), icon("arrowLeft"));
    Object.assign(back, { className: "icon-button back", title: "All work", ariaLabel: "All work" });
    this.#outbox = new Outbox(seat, {
      signal,
      only: ({ id, kind, payload }) => kind === "allow_host" || payload.laneId === laneId || this.#asked.includes(id),
      returnFocus: () => this.#title.element.focus(),
    });
    const notices = [this.#outcome.element, this.#failure.element, this.#outbox.element, this.#notices.element, this.#offer.element];
    this.element = [
      h("header", { class: "work-header" }, back, this.#title.element, this.#offer.button, this.#startNow, this.#closePane),
      h("div", { class: "work-notices" }, notices),
    ];
    seat.addEventListener("walls", () => this.#showFailure(), { signal });
    this.#outbox.unfold();
  }

  /** Runs a command that the gate may hold. Its draft's card then shows here. Otherwise it gives `done`. */
  async ask(action, args, done = "Done.") {
    const { board, seat } = this.#context;
    const { status, requestId } = await board.change(action, args);
    this.#asked.push(requestId);
    this.#proofIdWhenAsked = this.#proofId;
    await seat.refreshWalls();
    if (status === "approved") return "";
    if (status !== "held") return done;
    this.#outbox.unfold()?.focus();
    return "";
  }

  show({ chat, lane }) {
    const { delegation, lifecycle } = chat ?? {};
    const shown = [chat?.title, chat?.model, delegation, lifecycle, lane];
    this.#title.show(shown, () => [h("h2", { dir: "auto" }, chat?.title || lane.name), facts(chat, lane, this.#context.board.project)]);
    const told = [lifecycle?.attentionNote, delegation?.problem, delegation?.needsYesBecause, delegation?.setupProblem];
    const { board, seat } = this.#context;
    const isBlocked = delegation?.stage === "blocked";
    const awaited = isBlocked ? board.entries.filter((each) => delegation.after.includes(each.key) && each.chat.delegation.stage !== "landed") : [];
    const plan = board.plans.find(({ planId }) => planId === delegation?.planId);
    this.#notices.show([told, awaited.map(({ title }) => title), plan?.title], () => [
      notices(lifecycle, delegation),
      awaited.length > 0 && hint("It starts once this has landed: ", awaited.map(({ url, title }, at) => [at > 0 && ", ", link(url, title)]), "."),
      plan && hint("It is a task of the plan ", link(workUrl(seat.project.id, { plan: plan.planId }), plan.title), "."),
    ]);
    this.#startNow.hidden = !seat.canWrite || !isBlocked;
    const isOver = lane.isPrimary || lane.deletedAt || ["landed", "waiting", "preparing", "gone"].includes(delegation?.stage);
    const isAsked = board.drafts.some(({ kind, payload }) => kind === "land" && payload.laneId === lane.laneId);
    const isOffered = seat.canWrite && !isOver && !isAsked && !isUnderWay(delegation) && !lane.pullRequest?.mergeQueue;
    this.#offer.show({ isOffered, isVerified: delegation?.stage === "verified" });
    this.#sessionId = chat?.sessionId;
    this.#proofId = delegation?.proof?.proofId;
    this.#showFailure();
    this.#closePane.hidden = !seat.canWrite || chat?.surface !== "pane" || chat.ended;
    if (chat?.surface === "pane" && chat.ended) this.#outcome.show();
  }

  async #land(land) {
    const { board, seat } = this.#context;
    const requestId = await land();
    this.#asked.push(requestId);
    this.#proofIdWhenAsked = this.#proofId;
    await Promise.all([board.refresh(), seat.refreshWalls()]);
    this.#outbox.unfold(requestId)?.focus();
    return "";
  }

  async #stopWaiting() {
    await this.#context.board.change("work.startNow", { sessionId: this.#sessionId });
  }

  async #close() {
    const { closedAt } = await this.#context.board.change("cto.closePane", { sessionId: this.#sessionId });
    return closedAt ? "" : "It sums up for the thread, and then ends.";
  }

  /** A card goes once its draft has ended, also if that ended badly. */
  #showFailure() {
    const last = this.#context.seat.walls.requests.find(({ id }) => id === this.#asked.at(-1));
    const words = last?.problem && !isOpen(last) && `${endingOf(last)}. ${last.problem}`;
    const isOvertaken = last?.kind === "land" && this.#proofId !== this.#proofIdWhenAsked;
    this.#failure.show([words, isOvertaken], () => words && !isOvertaken && callout("danger", words));
  }
}

function facts(chat, lane, project) {
  const { delegation, lifecycle } = chat ?? {};
  const where = lane.isPrimary ? "In the project’s own folder" : `Lands on ${lane.landsOn}`;
  const words = [
    delegation && attemptOf(delegation),
    !delegation && !kindOf(chat) && where,
    lane.pullRequest && pullLink(lane.pullRequest),
    lifecycle?.snoozedUntil && `Snoozed until ${shortTime(lifecycle.snoozedUntil)}`,
  ];
  // The transcript has these too, so a phone does without.
  const extras = [chat && modelName(chat.model), delegation && `For ${delegation.askedBy}`];
  return h(
    "p",
    { class: "meta" },
    chat ? standingTags(chat, project) : lane.landedAt && tag("Landed", "good"),
    delegation && lifecycle.phase === "settled" && tag("Settled"),
    lane.deletedAt ? tag("Lane deleted") : lane.archivedAt && tag("Archived"),
    extras.map((each) => each && h("span", { class: "wide-only" }, each)),
    words.map((each) => each && h("span", {}, each)),
  );
}

function notices(lifecycle, delegation) {
  const [note, problem] = [lifecycle?.attentionNote, delegation?.problem];
  const words = (text) => h("p", { class: "card-text", dir: "auto" }, withGitOutput(text));
  return [
    note && callout("warning", words(problem?.startsWith(note) ? problem : note), hint("Its hand stays raised until a person writes to it or settles it.")),
    problem && !(note && problem.startsWith(note)) && callout("warning", words(problem)),
    delegation?.setupProblem && fold("Its lane could not be set up", h("pre", { class: "plain", tabIndex: 0 }, delegation.setupProblem)),
    delegation?.needsYesBecause && hint(`It does not land by itself: ${delegation.needsYesBecause}.`),
  ];
}
