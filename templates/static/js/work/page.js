import { arrange, h, region } from "../core/dom.js";
import { withGitOutput } from "../core/git-output.js";
import { button, iconButton, loading, pane } from "../core/widgets.js";
import { link, projectUrl } from "../cto/links.js";
import { missingFolderBanner } from "../cto/project-folder.js";
import { Seat } from "../cto/seat.js";
import { EnvironmentCard } from "../environment/card.js";
import { openEnvironment } from "../environment/sheet.js";
import { Environment } from "../environment/state.js";
import { QueuePanel, redBaseBanner } from "../landing/queue-panel.js";
import { PlanDetail, PlansPanel } from "../plans/places.js";
import { needsPerson } from "../plans/words.js";
import { attentionDot } from "../shell/shell.js";
import { noSandboxBanner } from "../walls/no-sandbox.js";
import { Outbox } from "../walls/outbox.js";
import { Detail } from "./detail.js";
import { openNewLane } from "./new-lane.js";
import { startChat } from "./plain-chat.js";
import { Roster } from "./roster.js";
import { WorkSettings } from "./settings.js";
import { openStartWork } from "./start-work.js";

const PITCH =
  "Each task gets a worker and a lane of its own. When the worker stops, the server checks its commit, " +
  "and the proof shows here.";
const ENVIRONMENT_NEWS = { proposed: "needs a yes", trying: "is being tried", red: "is red", broken: "is broken" };

const isAboutAHost = ({ kind }) => kind === "allow_host";

/** One project's work: the roster, and beside it the chat or lane that the address names. */
export class WorkPage {
  #life = new AbortController();
  #context;
  #roster;
  #queue;
  #plans;
  #redBases = region("div", { class: "red-bases", role: "status", tabIndex: null });
  #placeholder = region("div", { class: "work-placeholder" });
  #element = h("div", { class: "work" });
  #environment;
  #start;
  #environmentNews = Object.assign(button("", () => openEnvironment(this.#environment), "small wide-only"), { hidden: true });
  #attention;
  #waitingSince;
  #detail = null;
  #drafts;

  constructor({ project, board, shell, socket, onRefused }) {
    const { signal } = this.#life;
    const seat = new Seat(project);
    const settings = new WorkSettings(seat, signal);
    this.project = project;
    this.#context = { board, seat, settings, socket, onRefused };
    this.#roster = new Roster(this.#context);
    this.#queue = new QueuePanel(this.#context);
    this.#plans = new PlansPanel(board);
    this.#environment = new Environment(project, socket, signal);
    const card = new EnvironmentCard(this.#environment, { signal });
    const hosts = new Outbox(seat, { signal, only: isAboutAHost, returnFocus: () => this.#placeholder.element.focus() });
    const unconfined = region("div", { class: "no-sandbox", role: "status" });
    const showSandbox = () => unconfined.show(seat.walls?.sandbox, () => noSandboxBanner(seat.walls?.sandbox, readAgain));
    const notices = [missingFolderBanner(project, signal), unconfined.element, hosts.element, card.element];
    this.#start = h("div", { class: "work-start" }, notices, this.#plans.element, this.#queue.element, this.#placeholder.element);
    this.#environment.addEventListener("change", () => this.#draw(), { signal });
    this.#environment.refresh();
    this.#attention = Object.assign(link(projectUrl(project.id)), { className: "button small waiting", hidden: true });
    const readAgain = () => Promise.allSettled([seat.refreshWalls().then(showSandbox), settings.refresh()]);
    socket.on("cto_changed", ({ projectId }) => projectId === project.id && readAgain(), signal);
    socket.on("hello_ok", readAgain, signal);
    board.addEventListener("read", () => this.#onRead(), { signal });
    settings.addEventListener("change", () => this.#draw(), { signal });
    shell.setHeading(h("h1", {}, "Work"), h("span", { class: "project-name" }, project.name), this.#attention);
    shell.setTools(
      this.#environmentNews,
      seat.canWrite && button("Start work", () => openStartWork(board), "small start-work"),
      iconButton("terminal", "Environment", () => openEnvironment(this.#environment)),
      iconButton("sliders", "Settings", () => settings.open()),
    );
    shell.show(h("div", { class: "work-page" }, this.#redBases.element, this.#element));
    board.refresh();
    readAgain();
  }

  /** What waits and is not in the roster is in the thread. */
  setWaitingSince(since) {
    const { loaded, entries, drafts, plans } = this.#context.board;
    this.#attention.hidden = !since || !loaded || plans.some(needsPerson) || entries.some((entry) => entry.needsPerson) || drafts.some(isAboutAHost);
    if (since === this.#waitingSince) return;
    this.#waitingSince = since;
    const words = h("span", { class: "wide-only" }, `The thread needs ${this.#context.seat.canWrite ? "you" : "a member"}`);
    if (since) this.#attention.replaceChildren(attentionDot(since), words);
  }

  goTo({ chat, lane, plan, tab }) {
    const left = this.#detail?.key;
    if ((chat ?? lane ?? plan) !== left) {
      this.#detail?.close();
      this.#detail = (chat ?? lane) ? new Detail(this.#context, { chat, lane, tab }) : plan && new PlanDetail(this.#context.board, plan);
    }
    this.#draw();
    // On a narrow screen one of the two is hidden, and the focus with it.
    if (!this.#detail) this.#roster.focus(left);
    else if (!this.#roster.element.checkVisibility()) this.#detail.element.focus();
  }

  close() {
    this.#life.abort();
    this.#detail?.close();
  }

  #onRead() {
    const { board, seat } = this.#context;
    const drafts = JSON.stringify(board.drafts);
    if (drafts !== this.#drafts) seat.refreshWalls().catch(() => (this.#drafts = null));
    this.#drafts = drafts;
    this.#draw();
    this.#detail?.refresh();
  }

  #draw() {
    const { board, settings } = this.#context;
    const isEmpty = !board.entries.length && !board.plans.length;
    const news = this.#detail && ENVIRONMENT_NEWS[this.#environment.value?.status];
    Object.assign(this.#environmentNews, { hidden: !news, textContent: news ? `The environment ${news}` : "" });
    this.#roster.draw(this.#detail?.key);
    this.#element.dataset.shows = this.#detail || isEmpty ? "detail" : "roster";
    const state = [board.loaded, !board.loaded && board.error?.message, isEmpty, settings.current?.testCommand];
    state.push(this.#environment.isUnsettled);
    this.#placeholder.show(state, () => this.#nothingChosen());
    this.#redBases.show(board.landings.redBases, () => board.landings.redBases.map(redBaseBanner));
    this.#queue.draw();
    this.#plans.draw();
    const main = this.#detail?.element ?? this.#start;
    arrange(this.#element, isEmpty ? [main] : [this.#roster.element, main]);
  }

  #nothingChosen() {
    const { board, seat, settings } = this.#context;
    if (!board.loaded && !board.error) return loading("Loading the work");
    if (!board.loaded) return pane("alert", "The work didn’t load", h("p", {}, withGitOutput(board.error.message)));
    const hasNoTests = seat.isOwner && settings.current?.testCommand === "" && !this.#environment.isUnsettled;
    const thread = link(projectUrl(this.project.id), seat.canWrite ? "Ask the CTO" : "Read the thread");
    return pane(
      "branch",
      board.entries.length ? "Choose a chat or a lane" : "No work yet",
      h("p", {}, PITCH),
      h(
        "div",
        { class: "actions" },
        seat.canWrite && button("Start a task", () => openStartWork(board), "primary"),
        Object.assign(thread, { className: "button" }),
        seat.canWrite && !board.entries.length && button("New chat", () => startChat(board)),
        seat.canWrite && !board.entries.length && button("New lane", () => openNewLane(board)),
      ),
      hasNoTests && button("Set a test command, so that work can be verified", () => settings.open(), "small"),
    );
  }
}
