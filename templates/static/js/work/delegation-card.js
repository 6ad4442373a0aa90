import { h, region } from "../core/dom.js";
import { withCode } from "../core/format.js";
import { withGitOutput } from "../core/git-output.js";
import { icon } from "../core/icons.js";
import { Outcome, button, hint } from "../core/widgets.js";
import { link, workUrl } from "../cto/links.js";
import { planInThread } from "../plans/places.js";
import { attemptOf, pullLink, shortHash, standingTags } from "./labels.js";

/** Runtimes put their own prefix before a tool's name. */
const isTool = (name, { tool }) => new RegExp(`(^|[^A-Za-z])${name}$`).test(tool);
const SPAWNERS = { spawnChat: "work.spawn", startWorkOnLinearIssue: "work.startFromIssue" };
const spawns = (call) =>
  Object.entries(SPAWNERS).some(
    ([tool, action]) => isTool(tool, call) || (isTool("runAction", call) && call.args.action === action),
  );

/** The live card of the delegation that a tool call began, if it began one. */
export function delegationCard(board, call, { result }, signal) {
  const plans = isTool("planWork", call) || (isTool("runAction", call) && String(call.args.action).startsWith("plans.propose"));
  const planId = plans && result.match(/"requestId":\s*"([\da-f-]{36})"/)?.[1];
  if (planId) return planInThread(board, planId, signal);
  // Not parsed, since a small window cuts a result short.
  const sessionId = spawns(call) && result.match(/"sessionId":\s*"([\da-f-]{36})"/)?.[1];
  if (!sessionId) return null;
  const url = workUrl(board.project.id, { chat: sessionId });
  const card = region("div", { class: "delegation", role: "group", "aria-label": "Delegation" });
  const outcome = new Outcome();
  let laneId;
  const land = () => outcome.of(async () => void (await board.change("lanes.land", { laneId })));
  const landing = h("div", { class: "actions" }, button("Land…", land, "small"), outcome.element);
  const isLandable = (chat) => {
    laneId = chat?.lane.laneId;
    const isAsked = board.drafts.some(({ kind, payload }) => kind === "land" && payload.laneId === laneId);
    return board.project.role !== "viewer" && chat?.delegation?.stage === "verified" && !isAsked;
  };
  const show = (chat) => card.show([chat && { ...chat, lastActivityAt: null }, isLandable(chat)], () => [content(chat, url, board.project), isLandable(chat) && landing]);
  let older;
  const draw = async () => {
    const listed = board.entries.find(({ key }) => key === sessionId)?.chat;
    if (listed || !board.loaded) return show(listed);
    // Any news would bring it into the roster, so one read will do.
    const chat = await (older ??= board.call("work.get", { sessionId }).catch(() => null));
    if (chat && !board.entries.some(({ key }) => key === sessionId)) show(chat);
  };
  show(undefined);
  draw();
  board.addEventListener("change", draw, { signal });
  return card.element;
}

function content(chat, url, project) {
  const title = h("div", { class: "delegation-title" }, icon("branch"), link(url, chat?.title ?? "Delegated work"));
  if (!chat?.delegation) return title;
  const { delegation, lane, lifecycle } = chat;
  const { proof, liveProof, problem } = delegation;
  const latest = liveProof ?? proof;
  title.append(...standingTags(chat, project).filter(Boolean));
  return [
    title,
    h(
      "p",
      { class: "meta" },
      h("span", {}, attemptOf(delegation)),
      latest && h("span", {}, link(`${url}&tab=proof`, verdictOf(latest)), " at ", shortHash(latest.commit)),
      lane.pullRequest && h("span", {}, pullLink(lane.pullRequest)),
    ),
    latest && latest.verdict !== "verified" && hint(withGitOutput(latest.reason, withCode)),
    [problem, !problem?.startsWith(lifecycle.attentionNote) && lifecycle.attentionNote].map(
      (words) => words && h("p", { class: "hint trouble" }, withGitOutput(words)),
    ),
  ];
}

function verdictOf({ verdict, live, stale }) {
  return `${stale ? "Earlier proof" : live ? "Live proof" : "Proof"}: ${verdict}`;
}
