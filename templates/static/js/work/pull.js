import { h, region } from "../core/dom.js";
import { Outcome, block, button, callout, field, hint, outsideLink } from "../core/widgets.js";
import { mark, pullTag, shortHash, tag } from "./labels.js";

const METHODS = { merge: "Merge commit", squash: "Squash", rebase: "Rebase" };
const CHECKS = { passed: "All passed", pending: "Still running", failed: "Some failed", none: "None reported" };

const FRESH_MS = 15_000;
/** Kept across chats and tabs, so that no amount of clicking asks GitHub more often. */
const readings = new Map();

const isReady = ({ repository, hasToken }) => Boolean(repository && hasToken);

function statusOf(board, { url, number }) {
  const key = `${board.project.id} ${number} ${url}`;
  if (!(performance.now() - readings.get(key)?.at < FRESH_MS)) {
    const answer = board.call("prs.getStatus", { number }).catch((error) => ({ problem: error.message }));
    readings.set(key, { at: performance.now(), answer });
  }
  return readings.get(key).answer;
}

/** The lane's pull request and GitHub's checks of it, or the way to one. */
export function pullPanel({ board, seat, settings, ask }) {
  const [about, checks] = [region("div", { class: "stack tight" }), region("div", { class: "stack tight" })];
  const [controls, outcome] = [region("div", { class: "actions pull-actions" }), new Outcome()];
  const act = (...request) => outcome.of(() => ask(...request));

  function controlsOf({ laneId, pullRequest: pull }, isReadable) {
    const propose = (label, done, kind) => button(label, () => act("prs.createFromLane", { laneId }, done), kind);
    if (!pull) return propose("Open pull request", "Opened.", "primary");
    if (pull.state !== "open") return propose("Open another pull request", "Opened.");
    const options = Object.entries({ "": "As the repository allows", ...METHODS }).map(([value, label]) => h("option", { value }, label));
    const method = h("select", {}, options);
    const land = button("Land pull request", () => act("prs.land", { number: pull.number, method: method.value || null }));
    return [isReadable && [field("Method", method), land], propose("Push the latest commit", "Pushed.")];
  }

  function draw(github, pull, status) {
    const { title, branch, base, commit, draft } = status ?? {};
    about.show([pull, github, title, branch, base, commit, draft], () => [
      pull ? headingOf(pull, status) : h("h3", {}, "No pull request"),
      !isReady(github) && whyNotReady(github, () => settings.open()),
      isReady(github) && !pull && hint(`Opening one pushes the lane’s branch to ${github.repository}.`),
    ]);
    checks.show(status, () => status && checksOf(status));
  }

  return {
    content: [about.element, checks.element, controls.element, outcome.element],
    async show({ lane }) {
      const github = settings.current?.github;
      if (!github) return;
      const pull = lane.pullRequest;
      // The server reads a number in the project's own repository, where it may be another's.
      const isReadable = isReady(github) && pull?.repository.toLowerCase() === github.repository.toLowerCase();
      const canAct = seat.canWrite && isReady(github) && !lane.deletedAt;
      controls.show([canAct, isReadable, pull], () => canAct && controlsOf(lane, isReadable));
      if (isReadable && !about.element.firstChild) draw(github, pull, { isUnread: true });
      draw(github, pull, isReadable ? await statusOf(board, pull) : null);
    },
  };
}

function whyNotReady({ repository, site }, openSettings) {
  if (!repository) return hint(`None of the project’s own repositories is on ${site}, so a lane lands by a local merge.`);
  return [hint("There is no GitHub token."), h("div", { class: "actions" }, button("Open settings", openSettings))];
}

function headingOf({ url, number, state, repository, mergeQueue }, status) {
  return [
    h("h3", { dir: "auto" }, outsideLink(url, `#${number} ${status?.title ?? ""}`.trim())),
    h(
      "p",
      { class: "meta" },
      pullTag(state),
      mergeQueue && tag("In GitHub’s merge queue"),
      status?.draft && tag("Draft"),
      h("span", {}, repository),
      status?.commit && [h("span", {}, `${status.branch} → ${status.base}`), h("span", {}, shortHash(status.commit))],
    ),
  ];
}

function checksOf({ isUnread, problem, overall, checks }) {
  if (isUnread) return hint("Asking GitHub…");
  if (problem) return callout("warning", `Its checks can’t be read. ${problem}`);
  const rows = checks.map(({ name, state, url }) => h("li", {}, mark(state), outsideLink(url, name)));
  return block("Checks on GitHub", hint(CHECKS[overall]), rows.length > 0 && h("ul", { class: "folds check-list" }, rows));
}
