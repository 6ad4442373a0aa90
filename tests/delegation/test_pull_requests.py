import time
import uuid

import pytest

from adeproj.core.errors import Forbidden
from adeproj.projects.models import Lane
from adeproj.walls.models import Draft
from cto.delegation import tasks
from cto.delegation.models import Delegation, LandingQueue
from cto.delegation.pull_requests import watching
from cto.delegation.verification.checker import Checker
from tests.delegation.desk import commit, head
from tests.support.github import ApiError
from tests.support.repos import git


def test_each_step_on_the_projects_own_repository_passes_but_an_approval(desk, repository, proposed):
    assert "on your own pull request" in desk.refusal("prs.requestChanges", number=1, body="Louder")
    assert "only be requested from collaborators" in desk.refusal("prs.requestReviewers", number=1, reviewers=["who"])
    repository.pull(1)["user"] = {"login": "colleague"}
    repository.collaborators["reviewer"] = "write"
    steps = [
        ("prs.comment", {"body": "Looks fine"}, "POST issues/1/comments"),
        ("prs.updateTitle", {"title": "Horns"}, "PATCH pulls/1"),
        ("prs.updateBody", {"body": "Honks."}, "PATCH pulls/1"),
        ("prs.requestReviewers", {"reviewers": ["reviewer"]}, "POST pulls/1/requested_reviewers"),
    ]
    for action, args, request in steps:
        assert (desk.call(action, args, number=1)["status"], repository.writes[-1]) == ("sent", (request, args))
    desk.call("prs.requestChanges", number=1, body="Louder")
    approval, reviewed = desk.call("prs.approve", number=1), head(proposed[1])
    assert repository.writes[-1][1] == {"event": "REQUEST_CHANGES", "body": "Louder", "commit_id": reviewed}
    desk.approve(approval)
    assert repository.writes[-1][1] == {"event": "APPROVE", "body": "", "commit_id": reviewed}
    assert "+ring" in desk.call("prs.getDiff", number=1)["patch"]
    desk.call("prs.close", number=1)
    assert desk.call("lanes.inspect", proposed[0])["lane"]["pullRequest"]["state"] == "closed"


def test_one_on_another_repository_is_held_and_so_is_any_under_a_freeze(desk, repository, github):
    foreign, (lane, folder) = github.new_repository("others"), desk.new_lane(bell="ring")
    git(foreign.folder, "fetch", "-q", desk.root, "main:main")
    answer = desk.call("prs.createFromLane", lane, repository=foreign.name)
    assert (answer["status"], foreign.writes) == ("held", [])
    assert (desk.approve(answer).status, foreign.pulls[0]["head"]["ref"]) == (
        "sent",
        git(folder, "branch", "--show-current"),
    )
    desk.call("walls.updateSettings", frozen=True)
    assert (desk.call("prs.comment", number=1, body="Hello")["status"], repository.writes) == ("held", [])


def test_proposing_again_pushes_and_opens_no_second_one(desk, repository, proposed):
    lane, folder = proposed
    later = commit(folder, bell="ring ring")
    assert "Push it" in desk.refusal("lanes.land", lane)
    desk.call("prs.createFromLane", lane)
    assert [repository.pull(pull["number"])["head"]["sha"] for pull in repository.pulls] == [later]


@pytest.mark.django_db(transaction=True)  # the queue renews its claim from a thread
def test_a_landing_needs_a_yes_for_that_very_commit(desk, repository, proposed):
    (lane, folder), main = proposed, repository.branches["main"]
    outdated = desk.call("prs.land", number=1)
    commit(folder, bell="ring ring")
    desk.call("git.push", lane)
    shown = Draft.objects.get(pk=outdated["requestId"])
    assert "moved on" in desk.refusal(
        "walls.decide", id=str(shown.pk), payloadHash=shown.payload_hash, decision="approve"
    )
    assert repository.branches["main"] == main
    desk.approve(desk.call("prs.land", number=1, method="squash"))
    tasks.land(str(LandingQueue.objects.get().pk))
    assert desk.call("lanes.inspect", lane)["lane"]["landedAt"]
    assert (head(desk.root), head(desk.new_lane("Next")[1])) == (main, repository.branches["main"])
    assert desk.call("lanes.delete", lane)["status"] == "sent"


@pytest.mark.parametrize("hidden", [False, True])
def test_checks_and_statuses_are_read_through_all_pages(desk, repository, proposed, hidden):
    sha, repository.hides_check_runs = head(proposed[1]), hidden
    assert desk.call("prs.getStatus", number=1)["overall"] == "none"
    repository.check_runs[sha] = [
        {"name": str(end), "conclusion": end} for end in ("success", "skipped", "neutral", None)
    ]
    assert desk.call("prs.getStatus", number=1)["overall"] == "pending"
    repository.statuses[sha] = [{"context": "deploy", "state": "error"}]
    status = desk.call("prs.getStatus", number=1)
    assert (status["overall"], len(status["checks"])) == ("failed", 5)


def test_a_list_is_read_as_far_as_needed_and_again_only_if_it_changed(desk, repository):
    for number in range(5):
        repository.open(f"branch-{number}")
    listed = [[pull["number"] for pull in desk.call("prs.list", limit=limit)["pullRequests"]] for limit in (3, 9)]
    assert (listed, repository.answered) == ([[5, 4, 3], [5, 4, 3, 2, 1]], [200, 200, 304, 304, 200])


def test_a_short_rate_limit_is_waited_out_and_a_long_one_stops_further_requests(desk, repository):
    repository.failures.append(ApiError(429, "Secondary rate limit", retry_after=1))
    assert desk.call("prs.list")["pullRequests"] == []
    spent = {"x_ratelimit_remaining": 0, "x_ratelimit_reset": int(time.time()) + 590}
    repository.failures.append(ApiError(403, "API rate limit exceeded", **spent))
    assert [desk.refusal("prs.list") for _ in range(2)] == ["GitHub's rate limit is reached. Try again in 10 min."] * 2
    assert repository.answered == [429, 200, 403]


def test_what_is_missing_or_wrong_is_named(desk, repository, proposed):
    repository.failures.append(ApiError(502, "Bad gateway"))
    desk.refusal("prs.comment", number=1, body="Hello")
    assert desk.call("walls.listRequests")["requests"][-1]["status"] == "maybe_sent"
    assert "has no commit that main lacks" in desk.refusal("prs.createFromLane", desk.new_lane("Empty")[0])
    desk.call("work.setGitHubToken", token="wrong")
    assert "Bad credentials" in desk.refusal("prs.list")
    assert "did not accept the server's credentials" in desk.refusal("git.push", desk.new_lane("Horns", horn="honk")[0])
    desk.call("work.setGitHubToken", token=None)
    assert "no GitHub token" in desk.refusal("prs.list")


def test_a_lane_has_landed_though_a_commit_was_added_on_github(desk, repository, proposed):
    branch = git(proposed[1], "branch", "--show-current")
    added = git(repository.folder, "commit-tree", "-p", branch, "-m", "Update the branch", f"{branch}^{{tree}}")
    git(repository.folder, "update-ref", f"refs/heads/{branch}", added)
    repository.merge(1, merge_method="squash")
    desk.call("prs.getStatus", number=1)
    assert "has no commit that main lacks" in desk.refusal("lanes.land", proposed[0])


def test_a_removed_project_is_neither_watched_on_github_nor_checked(desk, repository, proposed):
    lane = Lane.objects.get(pk=proposed[0]["laneId"])
    delegation = Delegation(session_id=uuid.uuid4(), lane=lane)
    repository.merge(1)
    desk.call("projects.remove", id=str(desk.project.pk))
    assert watching.watch(delegation) and lane.pull_requests.get().state == "open"
    with pytest.raises(Forbidden, match="removed"):
        Checker(lane.project, desk.user, None).run([], commit="", base="")

    desk.call("projects.add", root=desk.project.root)
    assert not watching.watch(delegation) and lane.pull_requests.get().state == "merged"
