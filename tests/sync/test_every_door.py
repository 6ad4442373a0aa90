"""Every command, through every door that takes any command, as everyone. The tables are the policy, written out."""

from contextlib import closing, contextmanager

import pytest

from adeproj.client import Connection, Refused
from adeproj.commands.registry import COMMANDS
from tests.support.socket_client import Socket

VIEWERS_MAY = {
    *("chat.list", "chat.getSummary", "chat.getEventHistory", "chat.getEventHistoryPage", "chat.pendingInputs"),
    *("chat.modelCatalog", "cto.getState", "cto.getOnboardingState", "cto.getMemory", "cto.searchMemory"),
    *("cto.listSessionLogs", "cto.getAttention", "cto.getModelStatus", "cto.previewSystemPrompt"),
    *("usage.report", "usage.listCaps", "cto.listFacts", "cto.listMemoryHistory"),
    *("cto.listDecisions", "cto.getDecisionTimeline", "cto.recall", "cto.getSearchStatus"),
    *("walls.listRequests", "walls.getSettings", "walls.classifyWork"),
    *("chat.getLifecycle", "chat.getTranscript", "chat.listSubagents", "lanes.list", "lanes.inspect", "lanes.diff"),
    *("git.status", "git.listRecentCommits", "git.listBranches", "git.stashList", "git.getConflictState"),
    *("prs.list", "prs.getStatus", "prs.getDiff", "tests.listSuites", "tests.listRuns", "tests.getLog"),
    *(
        "chat.read",
        "chat.models",
        "chat.getImageDataUrl",
        "chat.listScheduledWork",
        "chat.terminalList",
        "chat.terminalRead",
    ),
    *("plans.list", "plans.get"),
    *("work.list", "work.get", "work.getProof", "work.getSettings", "work.getRecentEvents", "work.getHealthSummary"),
    *("cto.getLinearConnectionStatus", "cto.getLinearSettings", "cto.getLinearQuickView", "cto.searchLinearIssues"),
    *("cto.getLinearIssue", "cto.getLinearIssueComments", "cto.resolveLinearIssues", "cto.getLinearProjects"),
    *("cto.getLinearUsers", "cto.getLinearLabels", "cto.getLinearIssuePickerData"),
    *("work.getEnvironment", "models.getFallback", "landings.get", "landings.list", "lanes.getChanges"),
    "landings.preview",
    *("lanes.listChanges", "lanes.readChanges", "lanes.highlightChanges"),
    *("cto.getDigest", "cto.noteVisit", "cto.dismissDigest"),
    *("team.list", "orchestration.getStatus", "orchestration.getDocuments", "agents.list", "agents.get", "bus.get"),
    *("bus.list", "queue.list", "cto.listOpenLoops", "cto.listSideChats", "cto.prepareDraft"),
}
ONLY_OWNERS_MAY = {
    *("usage.setCap", "cto.previewForget", "cto.forget", "walls.updateSettings", "walls.setWebhook"),
    *("work.updateSettings", "work.setGitHubToken", "chat.delete", "models.setFallback"),
    *("work.acceptEnvironment", "work.detectEnvironment", "work.dismissEnvironment", "work.setSecret"),
    "previews.setCommand",
    *("cto.setLinearToken", "cto.clearLinearToken", "cto.setLinearOAuthClient", "cto.clearLinearOAuthClient"),
    *("cto.startLinearOAuth", "cto.getLinearOAuthSession", "cto.startLinearMobileOAuth"),
    *("cto.completeLinearMobileOAuth", "cto.updateLinearSettings"),
    *("team.invite", "team.withdrawInvitation", "team.setRole", "team.remove"),
    *("orchestration.updateSettings", "orchestration.setDocument", "agents.create", "agents.update", "agents.remove"),
}
ANYONE_MAY_TRY = (
    *("projects.list", "projects.update", "projects.remove", "projects.leave", "providers.status", "search.query"),
    "projects.move",
    *("account.", "devices.", "push.", "telegram.getStatus", "telegram.startLink", "telegram.unlink", "personalChats."),
)
UNKNOWN_ARGUMENT = {"?": 1}
"""It stops each command just after it was authorized."""
ADMITTED = "invalid_argument"


def expected(name, who):
    if who == "nobody":
        return "auth_failed"
    if COMMANDS[name].scope == "runtime":
        return ADMITTED if who == "admin" or name.startswith(ANYONE_MAY_TRY) else "forbidden_command"
    if who in ("outsider", "admin"):
        return "not_found"
    may = {"owner": True, "member": name not in ONLY_OWNERS_MAY, "viewer": name in VIEWERS_MAY}[who]
    return ADMITTED if may else "forbidden_command"


@contextmanager
def rest(cto, token):
    def code_of(name):
        return cto.product.post(name, UNKNOWN_ARGUMENT, projectId=cto.project_id, token=token).json()["error"]["code"]

    yield code_of


@contextmanager
def sync(cto, token):
    def code_of(name):
        socket.send("command", {"commandId": name, "action": name, "args": UNKNOWN_ARGUMENT}, projectId=cto.project_id)
        return socket.receive("command_result")["error"]["code"]

    with Socket(cto.product) as socket:
        greeting = socket.hello(token)
        yield (lambda name: greeting["code"]) if "code" in greeting else code_of


@contextmanager
def rpc(cto, token):
    def code_of(name):
        with pytest.raises(Refused) as refusal:
            connection.command(name, UNKNOWN_ARGUMENT, cto.project_id)
        return refusal.value.code

    try:
        connection = Connection(cto.product.home / "ade.sock", token)
    except Refused as refusal:
        yield lambda name, code=refusal.code: code
        return
    with closing(connection):
        yield code_of


@pytest.fixture(scope="module")
def people(embedded):
    """The admin who added the project has left it, so no two of them have the same rights."""
    cto = embedded.new_project()
    tokens = {role: cto.add_user(f"door-{role}", role) for role in ("owner", "member", "viewer")}
    embedded.call("projects.leave", {"id": cto.project_id})
    outsider = embedded.new_project().add_user("door-outsider", "owner")
    return cto, tokens | {"outsider": outsider, "admin": embedded.token, "nobody": "nobody"}


@pytest.mark.parametrize("door", [rest, sync, rpc])
def test_every_command_holds_its_policy(people, door):
    cto, tokens = people
    for who, token in tokens.items():
        with door(cto, token) as code_of:
            assert {name: code_of(name) for name in COMMANDS} == {name: expected(name, who) for name in COMMANDS}, who


def test_the_descriptors_say_the_same(people):
    cto, tokens = people
    with Socket(cto.product) as socket:
        actions = socket.hello(tokens["viewer"])["features"]["commandRouting"]["actions"]
    declared = {each["action"]: each["policy"]["viewerAllowed"] for each in actions}
    admitted = {name: expected(name, "viewer") == ADMITTED for name in COMMANDS}
    refuse_later = ("projects.update", "projects.remove", "projects.move")
    assert declared == admitted | dict.fromkeys(refuse_later, False)


def test_only_an_owner_updates_a_project(people):
    cto, tokens = people
    assert cto.product.post("projects.update", {"id": cto.project_id}, token=tokens["member"]).status_code == 403
