import { arrange, h, keepingFocus, region } from "../core/dom.js";
import { button, loading } from "../core/widgets.js";
import { IssueGroup } from "./issue-group.js";
import { troubles } from "./labels.js";
import { Reading } from "./reading.js";
import { searchForm } from "./search-form.js";
import { Search } from "./search.js";

const QUICK_VIEW_REST_MS = 60_000; // it costs five of Linear's requests

/** The search, and below it what that found, or else the quick view. */
export class IssueList {
  element = h("nav", { class: "roster", "aria-label": "Issues", tabIndex: -1 });
  #life = new AbortController();
  #quickView;
  #search;
  #form;
  #assigned;
  #recent;
  #found;
  #troubles = region("div", { class: "stack tight" });
  #loading = loading("Loading the issues");
  #more = button("Show more", () => this.#showMore(), "small quiet");
  /** The issues that were opened, which may be newer than their rows. */
  #opened = new Map();
  #selectedKey = null;

  constructor({ seat, socket }) {
    const { signal } = this.#life;
    const group = (title) => new IssueGroup(seat.project.id, title);
    [this.#assigned, this.#recent, this.#found] = ["Assigned", "Recent", "Results"].map(group);
    this.#quickView = new Reading(seat, "cto.getLinearQuickView");
    this.#search = new Search(seat);
    this.#form = searchForm(seat, (criteria) => this.#search.start(criteria), signal);
    for (const source of [this.#quickView, this.#search]) source.addEventListener("change", () => this.#draw(), { signal });
    this.#quickView.follow({ socket, signal }, { restMs: QUICK_VIEW_REST_MS });
  }

  select(key) {
    this.#selectedKey = key?.toUpperCase();
    this.#draw();
  }

  take(issue) {
    const before = this.#opened.get(issue.id);
    this.#opened.set(issue.id, issue);
    // It may have joined or left the assigned ones.
    if (before && (before.assigneeId !== issue.assigneeId || before.stateType !== issue.stateType)) this.#quickView.refresh();
    this.#draw();
  }

  refresh() {
    return this.#search.criteria ? this.#search.refresh() : this.#quickView.refreshPastCache();
  }

  focus(key) {
    const links = [this.#found, this.#assigned, this.#recent].map((group) => group.linkTo(key));
    links.find((link) => link?.isConnected)?.focus();
  }

  close() {
    this.#life.abort();
  }

  async #showMore() {
    const known = this.#search.issues.length;
    await this.#search.more();
    const stayed = [this.#more, this.element].includes(document.activeElement);
    if (stayed) this.focus(this.#search.issues[known]?.identifier);
  }

  #draw() {
    if (this.#quickView.value) this.#form.offer(this.#quickView.value);
    keepingFocus(this.element, () => {
      const parts = this.#search.criteria ? this.#results() : this.#glance();
      arrange(this.element, [this.#form.element, ...parts.filter(Boolean)]);
    });
  }

  #glance() {
    const { value } = this.#quickView;
    const isCutOff = value?.connection.connected === false;
    const error = this.#quickView.error ?? (isCutOff && new Error(value.connection.message ?? "Linear is not connected."));
    const trouble = this.#trouble(error, value?.warnings, () => this.#quickView.refreshPastCache());
    if (!value?.viewer) return [trouble, !error && this.#loading];
    const isWhole = !value.warnings.length;
    return [
      trouble,
      this.#fill(this.#assigned, value.assignedIssues, isWhole && `${value.viewer.name} has no open issue.`),
      this.#fill(this.#recent, value.recentIssues, isWhole && "The workspace has no issues yet."),
    ];
  }

  #results() {
    const { issues, warnings, error, cursor, loading: isLoading } = this.#search;
    const trouble = this.#trouble(error, warnings, () => this.#search.tryAgain());
    const whyEmpty = isLoading ? "Searching…" : !error && !warnings.length && "No issue fits this search.";
    const found = this.#fill(this.#found, issues, whyEmpty);
    this.#more.ariaDisabled = isLoading;
    return [trouble, (issues.length > 0 || whyEmpty) && found, cursor && this.#more];
  }

  #trouble(error, warnings, tryAgain) {
    const state = [Boolean(this.#search.criteria), error?.message, warnings];
    this.#troubles.show(state, () => troubles({ error, warnings }, tryAgain));
    return this.#troubles.element;
  }

  #fill(group, issues, whyEmpty) {
    const newest = (issue) => {
      const opened = this.#opened.get(issue.id);
      return Date.parse(opened?.updatedAt) > Date.parse(issue.updatedAt) ? opened : issue;
    };
    group.show(issues.map(newest), this.#selectedKey, !issues.length && whyEmpty);
    return group.element;
  }
}
