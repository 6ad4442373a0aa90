import { fill, h } from "../core/dom.js";
import { withGitOutput } from "../core/git-output.js";
import { Tabs } from "../core/tabs.js";
import { loading, pane } from "../core/widgets.js";
import { link, navigate, workUrl } from "../cto/links.js";
import { previewPanel } from "../preview/panel.js";
import { changesPanel } from "./changes.js";
import { Header } from "./header.js";
import { kindOf } from "./labels.js";
import { managePanel } from "./manage.js";
import { proofPanel } from "./proof.js";
import { pullPanel } from "./pull.js";
import { transcriptPanel } from "./transcript.js";

/** Each panel gives its `content`, and a `show({ chat, lane })` that is called while its tab is open. */
const PANELS = [
  { id: "chat", title: "Chat", make: transcriptPanel, fits: ({ chat }) => chat },
  { id: "changes", title: "Changes", make: changesPanel, fits: ({ chat }) => !kindOf(chat) },
  { id: "proof", title: "Proof", make: proofPanel, fits: ({ chat }) => chat?.delegation },
  { id: "preview", title: "Preview", make: previewPanel, fits: ({ lane }, seat) => !lane.isPrimary && seat.canWrite },
  { id: "pull", title: "Pull request", make: pullPanel, fits: ({ lane }) => !lane.isPrimary },
  { id: "manage", title: "Manage", make: managePanel, fits: () => true },
];

/** One chat with its lane, or a lane alone. */
export class Detail {
  element = h("section", { class: "work-detail", "aria-label": "Selected work", tabIndex: -1 }, loading("Opening"));
  #life = new AbortController();
  #context;
  #address;
  #firstTab;
  #subject;
  #header = null;
  #panels;
  #tabs;
  #reads = 0;
  #shown = 0;

  constructor(context, { chat, lane, tab }) {
    this.key = chat ?? lane;
    this.#address = chat ? { chat } : { lane };
    this.#firstTab = tab;
    this.#context = { ...context, signal: this.#life.signal };
    this.refresh();
  }

  async refresh() {
    const read = ++this.#reads;
    const subject = await this.#read().catch((error) => error);
    if (this.#life.signal.aborted || read < this.#shown || !subject) return;
    this.#shown = read;
    if (subject instanceof Error) return this.#fail(subject);
    this.#subject = subject;
    if (this.#header) this.#showPanel();
    else this.#build();
    this.#header.show(subject);
  }

  close() {
    this.#life.abort();
  }

  async #read() {
    const { board } = this.#context;
    if (this.#address.chat) {
      const chat = await board.call("work.get", { sessionId: this.key });
      return { chat, lane: chat.lane };
    }
    if (!board.loaded) return null;
    const { lane, chat, url } = board.entries.find((entry) => entry.lane.laneId === this.key) ?? {};
    // A landing's card knows only the lane, but the findings and the comments are on its worker's page.
    if (chat?.delegation && this.#firstTab === "changes" && !this.#header) {
      await null; // the page is still drawing this address
      history.replaceState(null, "", `${url}&tab=changes`);
      navigate(`${url}&tab=changes`);
      return null;
    }
    if (lane) return { chat: null, lane };
    throw Object.assign(new Error("It has been deleted, or is not this project’s."), { refused: true });
  }

  /** While the server is away, what was last read stays. */
  #fail(error) {
    if ((this.#header && !error.refused) || this.#life.signal.aborted) return;
    if (error.refused) this.close();
    const allWork = workUrl(this.#context.board.project.id);
    // A lane that was on show has just been deleted, which is no error.
    if (this.#header && this.#address.lane) return navigate(allWork);
    const back = Object.assign(link(allWork, "See all work"), { className: "button" });
    const what = this.#address.chat ? "chat" : "lane";
    const title = error.refused ? `This ${what} isn’t here` : `This ${what} didn’t load`;
    const reason = error.code && error.refused ? "The link may be wrong, or another project’s." : error.message;
    fill(this.element, pane("alert", title, h("p", {}, withGitOutput(reason)), back));
  }

  #build() {
    this.#header = new Header(this.#context, this.#subject.lane.laneId);
    const context = { ...this.#context, ask: (...request) => this.#header.ask(...request) };
    const fitting = PANELS.filter(({ fits }) => fits(this.#subject, context.seat));
    this.#panels = fitting.map((each) => ({ ...each, ...each.make(context) }));
    const first = this.#panels.find(({ id }) => id === this.#firstTab) ?? this.#panels[0];
    this.#tabs = new Tabs("Views of this work", this.#panels, () => this.#onTab());
    this.#tabs.panels.forEach((panel, at) => (panel.dataset.panel = this.#panels[at].id));
    fill(this.element, this.#header.element, this.#tabs.list, h("div", { class: "work-panels" }, this.#tabs.panels));
    this.#tabs.select(first.title, { focus: false });
  }

  get #panel() {
    return this.#panels.find(({ title }) => title === this.#tabs.current);
  }

  #onTab() {
    const tab = this.#panel === this.#panels[0] ? {} : { tab: this.#panel.id };
    history.replaceState(null, "", workUrl(this.#context.board.project.id, { ...this.#address, ...tab }));
    this.#showPanel();
  }

  #showPanel() {
    this.#panel.show(this.#subject);
  }
}
