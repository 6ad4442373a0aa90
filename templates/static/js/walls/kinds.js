// How each kind of outward act is shown. A kind that this page does not know is shown field by field.

import { counted } from "../core/format.js";
import { driftOf, leftBehindOf, sizeOf, warningsOf } from "../landing/words.js";

const FORCE = ({ overwrites }) => `Yes. It discards ${overwrites ? `what ends at ${overwrites}` : "whatever is there"}`;
const LANDS = "It moves a branch that is not a lane’s own, so others may build on it";
const STEPS = {
  open: "Open a pull request",
  retitle: "Change the title",
  describe: "Replace the description",
  retarget: "Change the base branch",
  comment: "Add a comment",
  request_reviewers: "Ask for reviews",
  approve: "Approve it, as the token’s owner",
  request_changes: "Ask for changes",
  close: "Close it unmerged",
};
const ISSUE_STEPS = { state: "Move to", assignee: "Assign to", add_label: "Add the label", remove_label: "Remove the label" };
const GIT_STEPS = {
  commit: ({ stageAll }) => (stageAll ? "Commit all changes, but no new credential file" : "Commit what is staged"),
  pull: ({ mode, source }) => `Pull ${source.slice(0, 10)} (${mode})`,
  undo: () => "Move the branch back one step",
  redo: () => "Take back the last undo",
  switch: ({ branch, create }) => `Switch to the ${create ? "new " : ""}branch ${branch}`,
  stash: () => "Stash all changes, but no new credential file",
  pop: ({ source }) => `Bring back the stash ${source.slice(0, 10)}`,
  continue: () => "Go on with the rebase",
  abort_rebase: () => "Give up the rebase",
  abort_merge: () => "Give up the merge",
};
const WITHOUT_TEXT = ["retitle", "retarget", "request_reviewers", "close"];
export const METHODS = { merge: "Merge commit", squash: "Squash", rebase: "Rebase" };
export const CHECKS = { passed: "All passed", pending: "Still running", failed: "Some failed", none: "None reported" };

/** The server names only the first few. */
function lost(names, count, noun) {
  const more = count > names.length ? [`and ${count - names.length} more`] : [];
  return count > 0 && [`${counted(count, noun)}:`, ...names, ...more].join("\n");
}

const commitLines = (commits = []) => commits.map(({ commit, title, author }) => `${commit.slice(0, 10)} ${title} (${author})`);

/** What is `local` is carried out, not sent. A `warning` shows while the draft is held. */
const KINDS = {
  email: {
    name: "Email",
    icon: "mail",
    headline: ({ subject, to }) => `${subject} → ${to.join(", ")}`,
    rows: ({ to, subject }, from) => ({ From: from, To: to.join(", "), Subject: subject }),
    body: "body",
    editable: { to: "To", subject: "Subject", body: "Body" },
  },
  message: {
    name: "Channel message",
    icon: "chat",
    headline: ({ text, to }) => `${text} → ${to}`,
    rows: ({ to }) => ({ To: to }),
    body: "text",
    editable: { text: "Text" },
  },
  push: {
    name: "Push",
    icon: "arrowUp",
    headline: ({ branch, to }) => `${branch} → ${to}`,
    warning: ({ dropCount }) => dropCount > 0 && `It drops ${counted(dropCount, "commit")} from the remote branch.`,
    rows: (push) => ({
      To: push.to,
      Branch: push.branch,
      Commit: `${push.commit}, with all before it and nothing that is committed later`,
      Title: push.title,
      Sends: lost(commitLines(push.sends), push.sendCount, "commit"),
      Force: push.force && FORCE(push),
      Drops: lost(commitLines(push.drops), push.dropCount, "commit"),
      "Why it asks": push.lands && LANDS,
    }),
  },
  pull_request: {
    name: "Pull request",
    icon: "branch",
    headline: ({ step, number, title, repository }) => `${STEPS[step]}: ${number ? `#${number}` : title} → ${repository}`,
    rows: (pull) => ({
      Step: `${STEPS[pull.step]}${pull.draft ? ", as a draft" : ""}`,
      Repository: pull.repository,
      "Pull request": pull.number && `#${pull.number}`,
      Title: pull.title,
      From: pull.head,
      Into: pull.base,
      Reviewers: pull.reviewers.join(", "),
      Commit: pull.commit,
    }),
    body: "body",
    editable: { body: "Body" },
  },
  linear_comment: {
    name: "Linear comment",
    icon: "issue",
    headline: ({ body, identifier }) => `${body} → ${identifier}`,
    rows: ({ identifier }) => ({ Issue: identifier }),
    body: "body",
    editable: { body: "Comment" },
  },
  linear_change: {
    name: "Linear change",
    icon: "issue",
    headline: ({ identifier, step, target }) => `${identifier}: ${ISSUE_STEPS[step]} ${target}`,
    rows: ({ identifier, step, target }) => ({ Issue: identifier, [ISSUE_STEPS[step]]: target }),
  },
  land: {
    name: "Landing",
    icon: "branch",
    local: true,
    headline: ({ title, into }) => `Land ${title} → ${into}`,
    warning: (land) => warningsOf(land).join(" "),
    rows: (land) => ({
      Work: land.title,
      Commit: land.change ? `${land.commit.slice(0, 10)} ${land.change.subject}` : land.commit,
      Size: land.change && sizeOf(land.change),
      Into: land.repository ? `${land.into} at ${land.repository}` : `${land.into}, in the project’s own folder`,
      How: land.repository ? `Pull request #${land.number}: ${METHODS[land.method]?.toLowerCase() ?? "by a method that the repository allows"}` : "A local merge",
      Base: land.change && driftOf(land, land.change),
      After: land.change?.after && `The lane ${land.change.after}, on which it was made`,
      Proof: land.proof,
      "Lands if": land.change?.checks.join("\n").replaceAll("`", ""),
      "Stays behind": land.change?.leftBehindCount && `Not committed: ${leftBehindOf(land.change)}`,
      "GitHub’s checks": land.repository && CHECKS[land.checks],
    }),
  },
  allow_host: {
    name: "Allow this host?",
    icon: "shield",
    local: true,
    ownersOnly: true,
    headline: ({ host }) => `Allow ${host}`,
    rows: ({ host }) => ({
      Host: host,
      Why: "A command wanted it, and the sandbox refused.",
      "With a yes": "This project’s agents, setups and checks can reach it, and send it whatever they can read.",
    }),
  },
  change_checkout: {
    name: "Change to the project’s folder",
    icon: "branch",
    local: true,
    headline: ({ step }) => `${GIT_STEPS[step.name](step)}, in the project’s folder`,
    rows: ({ step, work }) => ({
      Step: GIT_STEPS[step.name](step),
      Message: step.message,
      On: `${work.branch || "No branch"}, at ${work.head.slice(0, 10) || "no commit"}`,
      "Under way": work.operation && `A ${work.operation}`,
      "Work there": lost(work.files, work.fileCount, "uncommitted file"),
    }),
  },
  delete_lane: {
    name: "Lane deletion",
    icon: "eraser",
    local: true,
    headline: ({ name }) => `Delete the lane ${name}`,
    warning: () => "This work is saved nowhere else, and can’t be brought back.",
    rows: ({ name, loses }) => ({
      Lane: `${name}, with its folder and its branches`,
      "Lost files": lost(loses.files, loses.fileCount, "uncommitted file"),
      "Lost commits": lost(loses.commits, loses.commitCount, "unpushed commit"),
    }),
  },
};

function variantOf(kind, { force, step }) {
  if (kind === "push" && force) return { name: "Force-push" };
  return kind === "pull_request" && WITHOUT_TEXT.includes(step) ? { editable: null } : {};
}

export const kindOf = ({ kind, payload }) =>
  (KINDS[kind] && { ...KINDS[kind], ...variantOf(kind, payload) }) ?? {
    name: kind,
    icon: "shield",
    headline: () => kind,
    rows: (payload) => Object.fromEntries(Object.entries(payload).map(([key, each]) => [key, JSON.stringify(each)])),
  };
