import { arrange, h, keepingFocus, region, setText } from "../core/dom.js";
import { shortTime, timeElement } from "../core/format.js";
import { icon } from "../core/icons.js";
import { withoutMarkdown } from "../core/plain-text.js";
import { button, fold } from "../core/widgets.js";
import { link } from "../cto/links.js";
import { labelOf } from "../landing/words.js";
import { planLinks } from "../plans/places.js";
import { attemptOf, isUnderWay, needsWhom, standingTags, tag, wakingOf } from "./labels.js";
import { openNewLane } from "./new-lane.js";
import { startChat } from "./plain-chat.js";

const OPEN_GROUPS = ["Needs you", "Landing queue", "Under way", "Stopped or failed", "Ready", "Lanes with no chat"];
const FOLDED_GROUPS = ["Snoozed", "Settled", "Ended", "Archived"];

function groupOf({ chat, lane, needsPerson, queued }) {
  const { phase, snoozedUntil } = chat?.lifecycle ?? {};
  if (snoozedUntil) return "Snoozed";
  if (needsPerson) return "Needs you";
  if (queued) return "Landing queue";
  if (["starting", "running", "stale"].includes(phase) || isUnderWay(chat?.delegation) || chat?.delegation?.stage === "reviewing") return "Under way";
  if (lane.archivedAt && !lane.deletedAt) return "Archived";
  if (!chat) return "Lanes with no chat";
  if (phase === "settled") return "Settled";
  if (phase === "ended") return "Ended";
  return phase === "ready" && chat.delegation?.stage !== "failed" ? "Ready" : "Stopped or failed";
}

/** The chats and lanes, by phase. Rows are kept and moved, so that none loses the focus. */
export class Roster {
  element = h("nav", { class: "roster", "aria-label": "Roster", tabIndex: -1 });
  #board;
  #groups;
  #rows = new Map();
  #plans = region("div", { role: "group", "aria-label": "Plans" });
  #older = button("Show older chats", () => this.#board.showOlder(), "small quiet");
  #adding = h(
    "div",
    { class: "roster-adding" },
    button([icon("plus"), "New chat"], () => startChat(this.#board), "small quiet"),
    button([icon("plus"), "New lane"], () => openNewLane(this.#board), "small quiet"),
  );
  #revealed = {};

  constructor({ board, seat }) {
    this.#board = board;
    const shownAs = (title) => (title === "Needs you" ? needsWhom(board.project) : title);
    this.#groups = new Map([...OPEN_GROUPS, ...FOLDED_GROUPS].map((title) => [title, group(shownAs(title))]));
    this.#adding.hidden = !seat.canWrite;
  }

  draw(selectedKey) {
    const { entries, plans, hasOlder } = this.#board;
    this.#rows = new Map(entries.map((entry) => [entry.key, this.#rows.get(entry.key) ?? row(entry.url, this.#board.project)]));
    for (const entry of entries) this.#rows.get(entry.key).show(entry, entry.key === selectedKey);
    keepingFocus(this.element, () => {
      const listed = plans.map(({ title, status, tasks }) => [title, status, tasks.map(({ state }) => state)]);
      this.#plans.show([listed, selectedKey], () => planLinks(this.#board, selectedKey));
      const shown = plans.length ? [this.#plans.element] : [];
      for (const [title, { element, list, count }] of this.#groups) {
        const members = entries.filter((entry) => groupOf(entry) === title);
        const keys = members.sort((a, b) => (a.queued?.place ?? 0) - (b.queued?.place ?? 0)).map(({ key }) => key);
        arrange(
          list,
          keys.map((key) => this.#rows.get(key).element),
        );
        setText(count, String(keys.length));
        if (keys.length) shown.push(element);
        if (keys.includes(selectedKey)) this.#reveal(element, selectedKey);
      }
      if (hasOlder) shown.push(this.#older);
      arrange(this.element, [...shown, this.#adding]);
    });
  }

  focus(key) {
    this.#rows.get(key)?.element.firstChild.focus();
  }

  /** Once for each move of the selected row, so that a person can still fold its group. */
  #reveal(group, key) {
    if (this.#revealed.group !== group || this.#revealed.key !== key) group.open = true;
    this.#revealed = { group, key };
  }
}

function group(title) {
  const [list, count] = [h("ul"), h("span", { class: "count" })];
  const element = FOLDED_GROUPS.includes(title)
    ? fold([title, count], list)
    : h("div", {}, h("h2", {}, title, count), list);
  element.setAttribute("role", "group");
  element.setAttribute("aria-label", title);
  return { element, list, count };
}

function row(url, project) {
  const body = region("div", { tabIndex: null });
  const anchor = link(url, body.element);
  return {
    element: h("li", {}, anchor),
    show(entry, selected) {
      if (selected) anchor.setAttribute("aria-current", "true");
      else anchor.removeAttribute("aria-current");
      body.show(entry, () => rowContent(entry, project));
    },
  };
}

function rowContent({ title, chat, lane, hasDraft, queued }, project) {
  const { delegation, lifecycle } = chat ?? {};
  const note = hasDraft ? "A draft waits for a yes" : chat && noteOf(lifecycle);
  return [
    h("p", { class: "row-title" }, h("strong", { dir: "auto" }, title), chat && timeElement(chat.lastActivityAt)),
    h(
      "p",
      { class: "meta" },
      chat ? standingTags(chat, project) : lane.landedAt ? tag("Landed", "good") : h("span", {}, `From ${lane.baseBranch}`),
      queued && !delegation && tag(...labelOf(queued)),
      delegation?.attempt > 1 && h("span", {}, attemptOf(delegation)),
      lane.pullRequest && h("span", {}, `PR #${lane.pullRequest.number}`),
    ),
    note && h("p", { class: "hint row-note", dir: "auto" }, withoutMarkdown(note)),
  ];
}

function noteOf(lifecycle) {
  const { snoozedUntil, attentionNote, phase, outcome } = lifecycle;
  if (snoozedUntil) return `Until ${shortTime(snoozedUntil)}`;
  return attentionNote ?? (phase === "settled" ? outcome : wakingOf(lifecycle));
}
