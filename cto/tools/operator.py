"""The command that each operator tool runs, by what it needs in order to work."""

IN_ANY_WINDOW = {
    "listLanes": "lanes.list",
    "spawnChat": "work.spawn",
}
LANES = {
    "inspectLane": "lanes.inspect",
    "getLaneDiff": "lanes.diff",
    "createLane": "lanes.create",
    "renameLane": "lanes.rename",
    "archiveLane": "lanes.archive",
    "deleteLane": "lanes.delete",
    "landLane": "lanes.land",
    "createTerminal": "lanes.createTerminal",
}
PLANS = {
    "planWork": "plans.propose",
}
CHATS = {
    "listChats": "work.list",
    "getChatStatus": "work.get",
    "getChatTranscript": "chat.getTranscript",
    "sendChatMessage": "chat.send",
    "steerChat": "chat.steer",
    "cancelSteer": "chat.cancelSteer",
    "interruptChat": "chat.interrupt",
    "listSubagents": "chat.listSubagents",
    "approveToolUse": "chat.approveToolUse",
}
LIFECYCLE = {
    "getSessionLifecycle": "chat.getLifecycle",
    "settleSession": "chat.settle",
    "unsettleSession": "chat.unsettle",
    "setSessionSettleOverride": "chat.setSettleOverride",
    "snoozeSession": "chat.snooze",
    "wakeSession": "chat.wake",
}
GIT = {
    "gitStatus": "git.status",
    "gitListRecentCommits": "git.listRecentCommits",
    "gitListBranches": "git.listBranches",
    "gitStashList": "git.stashList",
    "gitGetConflictState": "git.getConflictState",
    "gitCommit": "git.commit",
    "gitPull": "git.pull",
    "gitUndoLastHeadChange": "git.undoLastHeadChange",
    "gitRedoLastHeadChange": "git.redoLastHeadChange",
    "gitCheckoutBranch": "git.checkoutBranch",
    "gitStashPush": "git.stashPush",
    "gitStashPop": "git.stashPop",
    "gitRebaseContinue": "git.rebaseContinue",
    "gitRebaseAbort": "git.rebaseAbort",
    "gitMergeAbort": "git.mergeAbort",
    "getConflictStatus": "git.getConflictStatus",
    "simulateMerge": "git.simulateMerge",
}
FILES = {
    "listFileWorkspaces": "files.listWorkspaces",
    "readWorkspaceFile": "files.read",
    "searchWorkspaceText": "files.searchText",
}
OVERVIEW = {
    "getDigest": "cto.getDigest",
    "getRecentEvents": "work.getRecentEvents",
    "getProjectHealthSummary": "work.getHealthSummary",
}
ENVIRONMENT = {
    "getEnvironment": "work.getEnvironment",
    "proposeEnvironment": "work.proposeEnvironment",
}
WITH_A_REMOTE = {
    "gitFetch": "git.fetch",
    "gitPush": "git.push",
}
WITH_A_TEST_COMMAND = {
    "listTestSuites": "tests.listSuites",
    "runTests": "tests.run",
    "stopTestRun": "tests.stop",
    "listTestRuns": "tests.listRuns",
    "getTestLog": "tests.getLog",
}
WITH_GITHUB = {
    "listPullRequests": "prs.list",
    "getPullRequestStatus": "prs.getStatus",
    "getPullRequestDiff": "prs.getDiff",
    "createPrFromLane": "prs.createFromLane",
    "commentOnPullRequest": "prs.comment",
    "updatePullRequestTitle": "prs.updateTitle",
    "updatePullRequestBody": "prs.updateBody",
    "requestPrReviewers": "prs.requestReviewers",
    "approvePullRequest": "prs.approve",
    "requestPrChanges": "prs.requestChanges",
    "landPullRequest": "prs.land",
    "closePullRequest": "prs.close",
}
WITH_LINEAR = {
    "listLinearIssues": "cto.searchLinearIssues",
    "getLinearIssue": "cto.getLinearIssue",
    "commentOnLinearIssue": "cto.commentOnLinearIssue",
    "updateLinearIssueState": "cto.updateLinearIssueState",
    "updateLinearIssueAssignee": "cto.updateLinearIssueAssignee",
    "addLinearIssueLabel": "cto.addLinearIssueLabel",
    "startWorkOnLinearIssue": "work.startFromIssue",
}
ROUTING = {
    "askAgent": "bus.ask",
    "tellAgent": "bus.tell",
}
ORCHESTRATION = {
    "sendArtifact": "bus.sendArtifact",
    "listAgents": "agents.list",
    "proposeAgent": "agents.propose",
    "fanOut": "cto.fanOut",
    "prepareDraft": "cto.prepareDraft",
    "addOpenLoop": "cto.addOpenLoop",
    "listOpenLoops": "cto.listOpenLoops",
    "updateOpenLoop": "cto.updateOpenLoop",
    "closeOpenLoop": "cto.closeOpenLoop",
    "proposeWork": "queue.propose",
    "listQueue": "queue.list",
}
