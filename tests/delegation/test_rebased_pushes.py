"""Updating a lane's own branch on the remote after its history was rewritten."""

import pytest

from adeproj.core.errors import Refusal
from adeproj.walls.models import Draft
from cto.delegation.models import Verification
from cto.delegation.pull_requests import delivery
from tests.delegation.desk import commit, head
from tests.support.repos import git


@pytest.fixture
def branch(proposed):
    return git(proposed[1], "branch", "--show-current")


@pytest.fixture
def colleague(repository, branch, tmp_path):
    """Another clone, on the lane's branch. Its commits have the same author's name as the lane's."""
    git(tmp_path, "clone", "-q", "-b", branch, repository.folder, "colleague")
    return tmp_path / "colleague"


def push_from(clone, **files):
    added = commit(clone, **files)
    git(clone, "push", "-q")
    return added


def rebase(desk, repository, folder):
    commit(desk.root, news=head(desk.root))
    git(repository.folder, "fetch", "-q", desk.root, "main:main")
    git(folder, "rebase", "-q", "main")


@pytest.mark.parametrize(
    ("action", "args"), [("prs.createFromLane", {}), ("git.push", {}), ("git.push", {"force": True})]
)
def test_a_rebased_and_amended_lane_is_pushed_with_a_lease_and_no_yes(desk, repository, proposed, branch, action, args):
    lane, folder = proposed
    before = head(folder)
    (folder / "bell").write_text("ding\n")
    git(folder, "commit", "-qam", "Ding", "--amend")
    rebase(desk, repository, folder)
    answer = desk.call(action, lane | args)
    assert (answer["status"], repository.branches[branch]) == ("sent", head(folder))
    payload = Draft.objects.get(pk=answer["requestId"]).payload
    assert (payload["overwrites"], payload["drops"], payload["sends"][0]["title"]) == (before, [], "Ding")


def test_dropping_someone_elses_commit_needs_a_yes_and_names_it(desk, repository, proposed, branch, colleague):
    lane, folder = proposed
    theirs = push_from(colleague, horn="honk")
    desk.call("git.fetch")  # having seen it is no leave to drop it
    rebase(desk, repository, folder)
    answer = desk.call("prs.createFromLane", lane)
    assert (answer["status"], repository.branches[branch]) == ("held", theirs)
    assert f'{theirs[:10]} "Change horn" by "test"' in answer["note"]
    draft = desk.approve(answer)
    assert draft.payload["drops"] == [{"commit": theirs, "title": "Change horn", "author": "test"}]
    assert (draft.status, repository.branches[branch]) == ("sent", head(folder))


def test_a_yes_does_not_cover_what_was_pushed_after_the_draft(desk, repository, proposed, branch, colleague):
    push_from(colleague, horn="honk")
    rebase(desk, repository, proposed[1])
    answer = desk.call("git.push", proposed[0])
    later = push_from(colleague, horn="honk honk")
    assert "has moved from" in desk.approve(answer).problem
    assert repository.branches[branch] == later


def test_a_commit_that_was_taken_in_outlasts_rebases_and_stays_someone_elses(desk, repository, proposed, colleague):
    lane, folder = proposed
    theirs = push_from(colleague, horn="honk")
    rebase(desk, repository, folder)
    held = desk.call("git.push", lane)
    git(folder, "cherry-pick", theirs)
    assert desk.call("git.push", lane)["status"] == "sent"
    assert Draft.objects.get(pk=held["requestId"]).status == "withdrawn"
    rebase(desk, repository, folder)
    assert desk.call("git.push", lane)["status"] == "sent"
    git(folder, "reset", "-q", "--hard", "HEAD^")
    assert "Change horn" in desk.call("git.push", lane)["note"]


def test_a_lane_that_only_lacks_commits_is_told_how_to_get_them(desk, repository, proposed, branch, colleague):
    lane, folder = proposed
    theirs = push_from(colleague, horn="honk")
    commit(folder, bell="ring ring")
    refusal = desk.refusal("prs.createFromLane", lane)
    assert (theirs[:10] in refusal, "merge or cherry-pick them" in refusal, "git:" in refusal) == (True, True, False)
    git(folder, "merge", "-q", "--no-edit", theirs)
    assert desk.call("git.push", lane)["status"] == "sent"
    git(folder, "reset", "-q", "--hard", "HEAD^")
    assert desk.call("git.push", lane)["status"] == "held"


def test_the_lanes_commits_stay_its_own_when_someone_rebases_them(desk, repository, proposed, branch, colleague):
    lane, folder = proposed
    rebase(desk, repository, folder)
    git(colleague, "pull", "-q", "--rebase", "origin", "main")
    git(colleague, "commit", "-q", "--amend", "-m", "Reworded")
    git(colleague, "push", "-qf")
    (folder / "bell").write_text("ding\n")
    git(folder, "commit", "-qam", "Ding", "--amend")
    assert desk.call("git.push", lane)["status"] == "sent"


def test_pushes_that_git_has_tidied_away_do_not_matter(desk, repository, proposed, branch):
    lane, folder = proposed
    for _ in range(2):
        rebase(desk, repository, folder)
        assert desk.call("git.push", lane)["status"] == "sent"
        git(desk.root, "reflog", "expire", "--expire=now", "--all")
        git(folder, "update-ref", "-d", "ORIG_HEAD")
        git(desk.root, "gc", "-q", "--prune=now")
    assert repository.branches[branch] == head(folder)


def test_an_older_commit_does_not_take_the_place_of_the_lanes_latest(desk, repository, watched, branch):
    older = watched.head
    commit(watched.folder, bell="ring ring")
    desk.call("git.push", watched.args)
    with pytest.raises(Refusal, match=f"has commits that {older[:10]} lacks"):
        delivery.propose(delivery.member_for(watched.delegation), watched.lane, older, title="Bells")
    assert repository.branches[branch] == watched.head


def test_a_rebase_does_not_publish_the_bases_unpushed_commits_by_itself(desk, repository, watched, branch):
    before = watched.head
    commit(desk.root, diary="Not for now")
    git(watched.folder, "rebase", "-q", "main")
    delivery.deliver(watched.delegation, Verification(commit=watched.head))
    assert ("Change diary" in watched.delegation.problem, repository.branches[branch]) == (True, before)
    desk.call("prs.createFromLane", watched.args)
    delivery.deliver(watched.delegation, Verification(commit=commit(watched.folder, bell="ring ring")))
    assert (watched.delegation.problem, repository.branches[branch]) == ("", watched.head)


def test_a_delivery_that_would_drop_commits_names_them_and_goes_on_after_a_yes(desk, repository, watched, colleague):
    push_from(colleague, horn="honk")
    git(watched.folder, "commit", "-q", "--amend", "-m", "Reworded")
    about = {"attempt": 1, "commit": watched.head, "verdict": "verified"}
    delivery.deliver(watched.delegation, Verification.objects.create(delegation=watched.delegation, **about))
    assert '"Change horn" by "test"' in watched.delegation.problem
    desk.approve({"status": "held", "requestId": watched.delegation.waits_for_id})
    delivery.resume(watched.delegation)
    assert (watched.delegation.problem, repository.writes[-1][0]) == ("", "POST issues/1/comments")
    watched.look()
    assert watched.messages == []


def test_a_pull_request_follows_its_lane_to_another_base(desk, repository, proposed, branch):
    lane = {"laneId": desk.call("lanes.create", name="Horns", baseBranch=branch)["laneId"]}
    stacked = desk.project.lanes.filter(pk=lane["laneId"])
    commit(stacked.get().folder, horn="honk")
    desk.call("prs.createFromLane", lane)
    assert repository.pull(2)["base"]["ref"] == branch
    repository.merge(1, merge_method="squash")
    desk.call("prs.getStatus", number=1)
    git(stacked.get().folder, "rebase", "-q", "--onto", "origin/main", branch)
    stacked.update(base_branch="main")
    assert desk.call("prs.createFromLane", lane)["status"] == "sent"
    assert (repository.writes[-1], len(repository.pulls)) == (("PATCH pulls/2", {"base": "main"}), 2)
    assert repository.pull(2)["head"]["sha"] == head(stacked.get().folder)
