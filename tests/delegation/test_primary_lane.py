"""An agent changes the project's own folder, and pushes from it, only with a yes."""

import uuid
from dataclasses import replace

import pytest

from adeproj.accounts.roles import Role
from adeproj.commands.registry import COMMANDS
from adeproj.core.errors import Refusal
from adeproj.projects.access import admit
from adeproj.projects.lanes import services as lanes
from tests.delegation.desk import commit, head
from tests.support.repos import branches, git, make_remote
from tests.support.work import decide, runs, use_tool

PRIMARY = {"laneId": "primary"}


@pytest.fixture
def agent(desk):
    """Runs a command as the CTO's tools do."""
    member = replace(admit(desk.user, desk.project.pk, Role.MEMBER), turn_id=uuid.uuid4())

    def run(action, lane=PRIMARY, **args):
        return COMMANDS[action].handler(member, COMMANDS[action].args.parse(lane | args)).dump()

    return run


@pytest.fixture
def remote(desk, tmp_path):
    git(desk.root, "remote", "add", "origin", remote := make_remote(tmp_path / "own.git"))
    git(desk.root, "push", "-qu", "origin", "main")
    desk.call("walls.updateSettings", ownRemotes=[str(remote)])
    return remote


def state_of(root):
    return [git(root, *command.split()) for command in ("status -sb", "diff HEAD", "stash list", "show-ref --heads")]


@pytest.mark.parametrize(
    ("action", "args"),
    [
        ("git.commit", {"message": "Tidy up"}),
        ("git.commit", {"message": "Tidy up", "stageAll": False}),
        ("git.stashPush", {}),
        ("git.stashPop", {}),
        ("git.checkoutBranch", {"branch": "other", "create": True}),
        ("git.pull", {}),
        ("git.undoLastHeadChange", {}),
    ],
)
def test_a_step_beside_a_persons_work_waits_for_a_yes(desk, agent, remote, action, args):
    commit(desk.root, horn="honk")
    git(desk.root, "push", "-q")
    git(desk.root, "reset", "-q", "--hard", "HEAD^")
    (desk.root / "README.md").write_text("Stashed")
    git(desk.root, "stash", "-q")
    (desk.root / "half-done").write_text("Not for anyone yet.")
    git(desk.root, "add", "half-done")
    before = state_of(desk.root)
    held = agent(action, **args)
    assert state_of(desk.root) == before
    draft = desk.approve(held)
    assert (draft.status, draft.problem, draft.payload["work"]["files"]) == ("sent", "", ["half-done"])
    assert state_of(desk.root) != before


@pytest.mark.parametrize("action", ["git.rebaseContinue", "git.rebaseAbort", "git.mergeAbort"])
def test_a_persons_resolution_of_a_conflict_is_left_alone(desk, agent, remote, action):
    commit(desk.root, bell="ring")
    git(desk.root, "push", "-q")
    git(desk.root, "reset", "-q", "--hard", "HEAD^")
    commit(desk.root, bell="dong")
    draft = desk.approve(agent("git.pull", mode="merge" if "merge" in action else "rebase"))
    assert (draft.status, "conflicts in bell" in draft.problem) == ("sent", True)
    (desk.root / "bell").write_text("ring dong")
    held = agent(action)
    assert desk.call("git.status")["operation"] and (desk.root / "bell").read_text() == "ring dong"
    assert desk.approve(held).status == "sent" and not desk.call("git.status")["operation"]


@pytest.mark.parametrize("meanwhile", ["edit", "new file", "staging", "commit"])
def test_the_yes_covers_only_what_was_shown(desk, agent, meanwhile):
    (desk.root / "half-done").write_text("one")
    held = agent("git.commit", message="Tidy up")
    if meanwhile in ("edit", "new file"):
        (desk.root / ("half-done" if meanwhile == "edit" else "diary")).write_text("three")
    else:
        git(desk.root, *(["add", "."] if meanwhile == "staging" else ["commit", "--allow-empty", "-qm", "Mine"]))
    before = head(desk.root)
    draft = desk.approve(held)
    assert (draft.status, "has changed" in draft.problem, head(desk.root)) == ("held", True, before)


def test_a_clean_folder_is_switched_unasked_but_an_undo_that_would_overwrite_an_ignored_file_is_not(desk, agent):
    assert agent("git.checkoutBranch", branch="other", create=True)["branch"] == "other"
    with pytest.raises(Refusal, match="nothing to commit"):
        agent("git.commit", message="Tidy up")
    commit(desk.root, data="old")
    git(desk.root, "rm", "-q", "--cached", "data")
    commit(desk.root, **{".gitignore": "data"})
    (desk.root / "data").write_text("a day's work")
    assert agent("git.undoLastHeadChange")["status"] == "held"
    assert (desk.root / "data").read_text() == "a day's work"


def test_only_a_lanes_push_of_its_own_branch_needs_no_yes(desk, agent, remote):
    lane, folder = desk.new_lane(bell="ring")
    own, before = git(folder, "branch", "--show-current"), branches(remote)
    git(desk.root, "checkout", "-qb", "feature")
    commit(desk.root, horn="honk")
    pushes = [agent("git.push"), agent("git.push", branch=own), agent("git.push", lane, branch="feature")]
    git(folder, "checkout", "-q", "main")
    commit(folder, pump="pff")
    pushes.append(agent("git.push", lane))
    assert ([each["status"] for each in pushes], branches(remote)) == (["held"] * 4, before)
    assert agent("git.push", lane, branch=own)["status"] == desk.approve(pushes[0]).status == "sent"
    assert branches(remote).keys() == {"main", "feature", own}


@pytest.mark.parametrize("action", ["git.commit", "git.stashPush"])
def test_an_agent_neither_sweeps_up_nor_shows_a_new_credential_file(desk, agent, action):
    lane, folder = desk.new_lane()
    (folder / "deploy").mkdir()
    (folder / ".env.local").symlink_to("deploy/local")
    for name in (".env", "deploy/[prod].pem", "deploy/local"):
        (folder / name).write_text("quartz-heron")
    (folder / "bell").write_text("ring")
    left = agent(action, lane, message="All of it")["changes"]
    assert [change["path"] for change in left] == [".env", ".env.local", "deploy/[prod].pem", "deploy/local"]
    assert "quartz-heron" not in git(folder, "log", "--all", "-p")
    for option in ("--intent-to-add", "--"):
        git(folder, "add", option, ".env")
        assert "quartz-heron" not in str(agent("lanes.diff", lane))
        with pytest.raises(Refusal, match=r"staged.*\.env"):
            agent(action, lane, message="All of it")


def test_the_cto_and_a_plain_chat_draft_and_go_on(cto, model, tmp_path):
    git(cto.root, "remote", "add", "origin", remote := make_remote(tmp_path / "own.git"))
    cto.call("walls.updateSettings", {"ownRemotes": [str(remote)]})
    (cto.root / "half-done").write_text("Not for anyone yet.")
    held = use_tool(cto, model, "runAction", action="git.commit", args=PRIMARY | {"message": "Tidy up"})
    assert "half-done" not in git(cto.root, "ls-files")
    assert decide(cto, held)["status"] == "sent" and "half-done" in git(cto.root, "ls-files")
    chat = cto.new_chat(permissionMode="full-auto")
    model.on("Push it", runs("git push origin main"))
    assert "held" in chat.events("tool_result", chat.say("Push it."))[0]["result"]
    assert branches(remote) == {}


def test_a_plain_chat_asks_before_it_discards_a_persons_work(cto, model):
    (cto.root / "README.md").write_text("Half done")
    chat = cto.new_chat()
    model.on("Tidy up", runs("git checkout README.md"))
    turn = chat.send("Tidy up.")
    item = {"sessionId": chat.session_id, "itemId": chat.pending()["itemId"], "decision": "accept"}
    assert not use_tool(cto, model, "approveToolUse", **item)["success"]
    chat.decide("decline")
    chat.ending(turn)
    assert (cto.root / "README.md").read_text() == "Half done"


def test_an_undo_in_a_lane_overwrites_no_ignored_file(desk, agent):
    lane, folder = desk.new_lane()
    commit(folder, data="old")
    git(folder, "rm", "-q", "--cached", "data")
    commit(folder, **{".gitignore": "data"})
    (folder / "data").write_text("a day's work")
    with pytest.raises(Refusal, match="would overwrite data"):
        agent("git.undoLastHeadChange", lane)
    assert (folder / "data").read_text() == "a day's work"


def test_a_repository_whose_branches_cannot_be_kept_apart_gets_no_lane(desk):
    (desk.root / ".git/reftable").mkdir()
    (desk.root / ".git/reftable/tables.list").touch()
    with pytest.raises(Refusal, match="git refs migrate"):
        lanes.create(desk.project, "Bells")
