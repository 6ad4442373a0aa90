import { Chat } from "../chat/chat.js";
import { withRetries } from "../core/api.js";
import { pause } from "../core/clock.js";
import { fill, h } from "../core/dom.js";
import { button, fold, iconButton, loading, pane } from "../core/widgets.js";
import { DigestCard } from "../digest/card.js";
import { EnvironmentCard } from "../environment/card.js";
import { Environment } from "../environment/state.js";
import { linkIssueKeys } from "../linear/mentions.js";
import { alertBanner } from "../orchestration/alerts.js";
import { attentionDot } from "../shell/shell.js";
import { wallsBanner } from "../walls/banner.js";
import { Outbox } from "../walls/outbox.js";
import { delegationCard } from "../work/delegation-card.js";
import { capBanner } from "./cap-banner.js";
import { threadCommands } from "./commands.js";
import { ctoAvatar } from "./identity-fields.js";
import { navigate, projectUrl } from "./links.js";
import { recalledItem } from "./memory/recalled-item.js";
import { modelBanner } from "./model-banner.js";
import { onboardingCard } from "./onboarding.js";
import { presence } from "./presence.js";
import { missingFolderBanner } from "./project-folder.js";
import { Seat } from "./seat.js";
import { SettingsSheet } from "./settings/sheet.js";
import { waitingBanner } from "./waiting-banner.js";

const WAKE_DELAYS_MS = [400, 1200];
const HEAD_START_MS = 500; // for the messages, over all else that the page reads
const REFRESH_DELAY_MS = 300;

/** One project's page: the onboarding card, the thread, or the reason why there is neither. */
export class CtoPage {
  #shell;
  #socket;
  #seat;
  #board;
  #life = new AbortController();
  #onRefused;
  #modelBanner = h("div");
  #capBanner = h("div", { role: "status" });
  #wallsBanner = h("div", { role: "status" });
  #waitingBanner;
  #folderBanner;
  #outbox;
  #environment;
  #environmentCard;
  #digest;
  #presence;
  #waitingSince;
  #attention = Object.assign(
    button("", () => this.#showWhatWaits(), "small waiting"),
    { hidden: true },
  );
  #gear = iconButton("sliders", "Settings", () => this.#openSettings());
  #memory = iconButton("bookmark", "Memory", () => this.#openSettings("Memory"), "wide-only");
  #destination = null;
  #chat = null;
  #sheet = null;
  #view = null;
  #looks = null;
  #refreshTimer;

  /** `onRefused()` is for when the server no longer lets this person follow the thread. */
  constructor({ project, board, orchestration, shell, socket, onRefused }) {
    this.project = project;
    this.#board = board;
    this.#shell = shell;
    this.#socket = socket;
    this.#onRefused = onRefused;
    this.#seat = new Seat(project);
    const { signal } = this.#life;
    this.#seat.addEventListener("change", () => this.#onChange(), { signal });
    this.#seat.addEventListener("model-status", () => this.#drawModelBanner(), { signal });
    this.#seat.addEventListener("caps", () => this.#drawCapBanner(), { signal });
    this.#seat.addEventListener("walls", () => this.#drawWallsBanner(), { signal });
    this.#waitingBanner = h("div", {}, waitingBanner(this.#seat, board, signal), alertBanner(orchestration, signal));
    this.#folderBanner = missingFolderBanner(project, signal);
    addEventListener("project-changed", () => this.#seat.state && this.#onChange(), { signal });
    this.#presence = presence(socket, this.#seat, signal, () => this.#openSettings("Team"));
    this.#outbox = new Outbox(this.#seat, { signal, returnFocus: () => this.#chat?.focus() });
    this.#environment = new Environment(project, socket, signal);
    this.#environmentCard = new EnvironmentCard(this.#environment, { signal });
    this.#digest = new DigestCard(this.#seat, { signal, returnFocus: () => this.#chat?.focus() });
    socket.on("cto_changed", ({ projectId }) => projectId === project.id && this.#refreshSoon(), signal);
    socket.on("hello_ok", () => this.#seat.state && this.#refreshSoon(), signal);
    shell.setHeading(h("h1", {}, project.name));
    this.#start();
  }

  setWaitingSince(since) {
    if (since === this.#waitingSince) return;
    this.#waitingSince = since;
    if (this.#seat.state) this.#refreshSoon();
    const words = h("span", { class: "wide-only", "aria-hidden": "true" }, this.#seat.canWrite ? "Needs you" : "Waiting");
    this.#attention.hidden = !since;
    fill(this.#attention, since && [attentionDot(since), words]);
  }

  /** Takes what the address asks for. It waits until the thread is on show. */
  goTo(destination) {
    this.#destination = destination;
    if (this.#chat) this.#arrive();
  }

  close() {
    this.#life.abort();
    clearTimeout(this.#refreshTimer);
    this.#chat?.close();
    this.#sheet?.remove();
  }

  async #start() {
    const seat = this.#seat;
    const wanted = () => !this.#life.signal.aborted;
    const persist = (attempt) => withRetries(WAKE_DELAYS_MS, attempt, wanted);
    this.#show("loading", loading("Opening the thread"));
    try {
      await persist(() => seat.readState());
      if (!wanted()) return;
      if (seat.canWrite && seat.needsSetup) return this.#showSetup();
      if (seat.state.sessionId) this.#showThread();
      else if (seat.canWrite) this.#show("loading", firstRun());
      if (this.#chat) await Promise.race([this.#chat.loaded, pause(HEAD_START_MS)]);
      if (!wanted()) return;
      if (this.#chat) seat.refreshWalls().catch(() => {}); // waking can take long, and drafts wait for a person
      await persist(() => (seat.canWrite ? seat.wake() : seat.refresh()));
      if (!seat.state.sessionId) this.#show("unopened", unopenedPane());
      else if (!this.#chat) this.#showThread();
    } catch (error) {
      const tryAgain = () => this.#start();
      if (this.#chat) this.#refreshSoon();
      else this.#show("failure", failurePane(error, tryAgain, this.#folderBanner));
    }
  }

  #show(view, content) {
    if (this.#life.signal.aborted) return;
    this.#chat?.close();
    this.#chat = null;
    this.#view = view;
    this.#gear.hidden = !this.#seat.state || view === "loading";
    this.#shell.setTools(this.#gear);
    this.#shell.show(content);
  }

  #showSetup() {
    const card = onboardingCard(this.#seat, () => this.#start(), {
      banner: this.#folderBanner,
      openSettings: (section) => this.#openSettings(section),
      signal: this.#life.signal,
    });
    this.#refreshSoon();
    card.addEventListener("input", () => (this.#view = "setup-edited"));
    this.#show("setup", card);
  }

  #showThread() {
    if (this.#life.signal.aborted) return;
    const seat = this.#seat;
    const openModelSettings = () => this.#openSettings("Model");
    const foldCards = () => [this.#environmentCard, this.#digest].forEach((card) => card.fold());
    const chat = new Chat({
      socket: this.#socket,
      projectId: this.project.id,
      sessionId: seat.state.sessionId,
      canWrite: seat.canWrite,
      draftKey: `draft:${this.project.id}`,
      commands: (opened) => threadCommands(seat, opened, openModelSettings),
      assistant: () => ({ name: seat.identity.name, avatar: ctoAvatar(seat.identity.personality) }),
      banners: [this.#folderBanner, this.#modelBanner, this.#capBanner, this.#wallsBanner, this.#waitingBanner],
      environment: { element: this.#environmentCard.element, fold: foldCards },
      outbox: this.#outbox,
      openModelSettings,
      retryOpening: () => this.#retryOpening(),
      onTurnEnded: () => this.#refreshSoon(),
      onRefused: this.#onRefused,
      recalledItem: (item) => recalledItem(seat, item),
      toolCard: (call, result) => delegationCard(this.#board, call, result, this.#life.signal),
      onErased: () => seat.dispatchEvent(new Event("forgotten")),
      onLatest: () => this.#dropDestination(),
    });
    this.#outbox.element.after(this.#digest.element); // last, which is where the thread opens
    linkIssueKeys(chat.element, this.project.id, { socket: this.#socket, signal: this.#life.signal });
    this.#show("thread", chat.element);
    this.#shell.setTools(this.#presence, chat.gauge.element, this.#memory, this.#gear);
    this.#chat = chat;
    this.#environment.refresh();
    this.#digest.noteVisit();
    chat.focus();
    if (this.#destination) this.#arrive();
  }

  async #showWhatWaits(card) {
    if (card) await this.#seat.refreshWalls().catch(() => {}); // it may be a draft's
    if ((await this.#chat?.showWhatWaits(card)) || card || this.#seat.raisedHand) return;
    const work = this.#board.waiting[0] ?? this.#board.entries.find((entry) => entry.needsPerson);
    if (work && !this.#life.signal.aborted) navigate(work.url);
  }

  #arrive() {
    const { place, words, factId, card } = this.#destination;
    this.#destination = null;
    if (place) return this.#chat.showPlace({ place, words });
    if (card) return this.#showWhatWaits(card);
    if (!factId) return this.#chat.showLatest();
    this.#dropDestination();
    this.#settings.showFact(factId);
  }

  /** So that a reload does not go back to where the reader no longer is. */
  #dropDestination() {
    if (!this.#life.signal.aborted) history.replaceState(null, "", projectUrl(this.project.id));
  }

  #onChange() {
    const { name, personality } = this.#seat.identity;
    const looks = JSON.stringify([personality, name, this.project.name]);
    if (this.#looks !== looks) {
      this.#looks = looks;
      const project = h("span", { class: "project-name" }, this.project.name);
      this.#shell.setHeading(ctoAvatar(personality), h("h1", {}, name), project, this.#attention);
      this.#chat?.assistantChanged();
    }
    const setUpByAnother = this.#view === "unopened" || (this.#view === "setup" && !this.#seat.needsSetup);
    if (setUpByAnother && this.#seat.state.sessionId) this.#showThread();
  }

  /** A failed opening turn is still due, so sending its text by hand would make it happen twice. */
  async #retryOpening() {
    await this.#seat.wake();
    const { problem } = await this.#seat.call("cto.getModelStatus");
    if (problem) throw new Error(problem);
  }

  #drawModelBanner() {
    const { problem } = this.#seat.modelStatus;
    if ((problem ?? "") === this.#modelBanner.dataset.problem) return;
    this.#modelBanner.dataset.problem = problem ?? "";
    fill(this.#modelBanner, problem && modelBanner(this.#seat, () => this.#openSettings("Model")));
  }

  #drawCapBanner() {
    const banner = capBanner(this.#seat, {
      openCaps: () => this.#openSettings("Usage", ".caps"),
      onDismiss: () => {
        fill(this.#capBanner);
        this.#chat?.focus();
      },
    });
    if ((banner?.textContent ?? "") !== this.#capBanner.textContent) fill(this.#capBanner, banner);
  }

  #drawWallsBanner() {
    const banner = wallsBanner(this.#seat.walls, () => this.#openSettings("Walls"), () => this.#seat.refreshWalls());
    if ((banner?.textContent ?? "") !== this.#wallsBanner.textContent) fill(this.#wallsBanner, banner);
  }

  #refreshSoon() {
    this.#digest.refreshSoon();
    clearTimeout(this.#refreshTimer);
    // A failure here leaves the last state on show, and the next change or connection reads it again.
    this.#refreshTimer = setTimeout(() => this.#seat.refresh().catch(() => {}), REFRESH_DELAY_MS);
  }

  get #settings() {
    return (this.#sheet ??= new SettingsSheet(this.#seat, { onSetupReset: () => this.#start() }));
  }

  #openSettings(section, part) {
    this.#settings.open(section, part);
  }
}

const firstRun = () => loading("Finding a model and scanning the project", "The first time can take a little while.");

function unopenedPane() {
  return pane(
    "chat",
    "The thread hasn’t started yet",
    h("p", {}, "It will appear here once a member sets up the CTO."),
  );
}

function failurePane(error, tryAgain, folderBanner) {
  return pane(
    "alert",
    "The CTO can’t be reached",
    h("p", {}, "The thread is still there, and so is everything that the CTO remembers."),
    folderBanner,
    button("Try again", tryAgain, "primary"),
    fold("Technical details", h("pre", { class: "plain" }, `${error.code ?? error.name}: ${error.message}`)),
  );
}
