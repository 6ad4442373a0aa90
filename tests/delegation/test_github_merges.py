"""Merging on GitHub, its merge queue, and fetching what the check of a merge needs."""

import pytest

from adeproj.core.errors import Conflict
from adeproj.projects.github import pulls
from adeproj.projects.github.client import GitHub, Refused
from adeproj.projects.github.merging import merge
from adeproj.projects.lanes import merging
from adeproj.walls.policy import policy_of
from cto.delegation.pull_requests import watching
from cto.delegation.pull_requests.fetching import fetch_base
from tests.delegation.desk import commit, head
from tests.support.github import ApiError
from tests.support.repos import git
from tests.support.work import TEST, Worker, commits, decide, put_on_github, runs


@pytest.fixture
def api(desk, repository):
    return GitHub(desk.project.pk, repository.name)


@pytest.fixture
def land(api, proposed):
    return lambda method=None: merge(api, pulls.get(api, 1), head(proposed[1]), method)


@pytest.fixture
def heard():
    """Return a function that listens to a signal, and gives the list of what it was sent with."""
    receivers = []

    def listen(signal):
        calls = []
        receivers.append((signal, lambda **named: calls.append(named)))
        signal.connect(receivers[-1][1])
        return calls

    yield listen
    for signal, each in receivers:
        signal.disconnect(each)


@pytest.mark.parametrize(
    ("allowed", "more", "used"),
    [
        (["merge", "squash"], {}, "merge"),
        (["squash"], {"rules": None}, "squash"),
        (["merge", "rebase"], {"rules": [{"type": "required_linear_history"}]}, "rebase"),
        (["merge", "squash"], {"protects_linear_history": True}, "squash"),
        (
            ["merge", "squash", "rebase"],
            {"rules": [{"type": "pull_request", "parameters": {"allowed_merge_methods": ["rebase"]}}]},
            "rebase",
        ),
    ],
)
def test_a_method_is_used_that_the_repository_allows(repository, land, allowed, more, used):
    repository.allow_only(*allowed)
    vars(repository).update(more)
    assert land() == repository.branches["main"]
    assert (repository.writes[-1][1]["merge_method"], git(repository.folder, "show", "main:bell")) == (used, "ring")
    assert (405 in repository.answered) is repository.protects_linear_history


@pytest.mark.parametrize("queue_method", [None, "squash"])
def test_a_verified_lane_lands_in_a_squash_only_repository(cto, model, github, queue_method):
    repository = put_on_github(cto, github)
    repository.allow_only("squash")
    repository.queue_method = queue_method
    cto.call("work.updateSettings", {"testCommand": TEST})
    model.on("] Mend", runs(commits(42)))
    worker = Worker.spawn(cto, "Mend the total")
    worker.verdict()
    assert decide(cto, cto.call("prs.land", {"number": 1}))["status"] == "sent"
    if queue_method:
        assert worker.work["lane"]["pullRequest"]["mergeQueue"]
        repository.run_queue()
        cto.call("prs.getStatus", {"number": 1})
    worker.reaches("landed")
    assert git(cto.root, "rev-parse", "origin/main") == repository.branches["main"]
    assert git(repository.folder, "show", "main:total.txt") == "42"


def test_what_is_certain_not_to_have_merged_is_refused_with_its_cause(api, repository, land, proposed):
    main = repository.branches["main"]
    repository.allow_only("squash", "rebase")
    with pytest.raises(Refused, match=r"does not allow the method merge on main\. Use squash or rebase"):
        land("merge")
    repository.pull(1)["draft"] = True
    with pytest.raises(Refused, match="still a draft"):
        land()
    repository.permissions = {"pull_requests": "write", "contents": "read"}
    with pytest.raises(Refused, match='needs "Contents: write"'):
        land()
    pull = pulls.get(api, 1)
    repository.failures.append(ApiError(502, "Bad gateway"))
    with pytest.raises(Refused, match="Nothing was merged"):
        merge(api, pull, pull.commit, None)
    assert repository.branches["main"] == main


def test_a_conflict_is_refused(desk, repository, land):
    commit(desk.root, bell="dong")
    git(repository.folder, "fetch", "-q", desk.root, "main:main")
    with pytest.raises(Refused, match="not mergeable"):
        land()


def test_a_merge_whose_answer_was_lost_is_found_and_not_made_again(api, repository, land):
    before = pulls.get(api, 1)
    repository.lost_answers = 1
    assert land() == land() == merge(api, before, before.commit, None) == repository.branches["main"]
    assert [request for request, _ in repository.writes].count("PUT pulls/1/merge") == 1


def test_a_merge_queue_is_joined_once_and_its_merge_is_noticed(desk, repository, land, watched, heard):
    repository.queue_method = "squash"
    with pytest.raises(Refused, match="Use squash"):
        land("merge")
    repository.lost_answers = 1
    assert (land(), land(), repository.queue) == (None, None, [1])
    assert repository.writes[-1] == ("enqueue 1", {"expectedHeadOid": watched.head})
    watched.look()
    assert desk.call("lanes.inspect", watched.args)["lane"]["pullRequest"]["mergeQueue"]
    drops = heard(watching.dropped_from_queue)
    repository.run_queue()
    assert (watched.look(), watched.lane.merge_commit, drops) == (None, repository.branches["main"], [])
    assert not desk.call("lanes.inspect", watched.args)["lane"]["pullRequest"]["mergeQueue"]


@pytest.mark.parametrize("queue_method", [None, "merge"])
def test_a_moved_head_is_neither_merged_nor_queued(desk, api, repository, proposed, queue_method):
    repository.queue_method = queue_method
    before = pulls.get(api, 1)
    commit(proposed[1], bell="ring ring")
    desk.call("git.push", proposed[0])
    with pytest.raises(Refused, match=r"Head branch was modified|Expected head"):
        merge(api, before, before.commit, None)
    assert (repository.queue, repository.pull(1)["merged_at"]) == ([], None)


@pytest.mark.parametrize("reason", ["failed checks", "it was closed"])
def test_leaving_the_queue_unmerged_is_told_once(desk, repository, land, watched, heard, reason):
    repository.queue_method = "merge"
    land()
    drops = heard(watching.dropped_from_queue)
    if reason == "it was closed":
        desk.call("prs.close", number=1)
    else:
        repository.drop_from_queue(1)
    watched.look(times=2)
    assert [(each["lane"], each["reason"]) for each in drops] == [(watched.lane, reason)]
    assert f"left GitHub's merge queue unmerged: {reason}" in watched.hand


def test_a_landing_is_recorded_once_across_a_crash_and_a_late_reply(api, repository, watched, heard, monkeypatch):
    start = repository.branches["main"]
    while_open = pulls.get(api, 1)
    repository.merge(1)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(merging.landed, "send", lambda *args, **named: 1 / 0)
        watched.look()
    assert (watched.lane.landed_at, watched.lane.pull_requests.get().state) == (None, "open")
    landings = heard(merging.landed)
    watched.look()
    for pull in (while_open, pulls.get(api, 1)):
        watching.take_note(watched.lane, repository.name, pull)
    assert (len(landings), watched.lane.landed_commit, watched.lane.base_commit) == (1, watched.head, start)


def test_a_landing_is_recorded_once_if_another_caller_gets_there_first(repository, watched, heard, monkeypatch):
    def fetch_while_another_looks(*args):
        monkeypatch.setattr(watching.fetching, "fetch_base", fetch_base)
        watched.look()

    repository.merge(1)
    landings = heard(merging.landed)
    monkeypatch.setattr(watching.fetching, "fetch_base", fetch_while_another_looks)
    watched.look()
    assert len(landings) == 1


@pytest.mark.parametrize("where", ["origin", "renamed", "removed", "foreign"])
def test_a_forks_commit_and_the_base_are_fetched_and_no_more(desk, repository, github, tmp_path, where):
    policy = policy_of(desk.project.pk)
    target = github.new_repository("others") if where == "foreign" else repository
    fork = github.new_repository("stranger")
    git(tmp_path, "clone", "-q", desk.root, clone := tmp_path / "clone")
    tip = commit(clone, news="Today")
    git(clone, "push", "-q", target.folder, "main")
    proposed = commit(clone, gift="Wrapped")
    git(clone, "push", "-q", fork.folder, "main:gift")
    unrelated = commit(clone, other="Not needed")
    git(clone, "push", "-q", target.folder, "main:other")
    target.open("stranger:gift")
    if where in ("renamed", "removed"):
        git(desk.root, "remote", *(("rename", "origin", "hub") if where == "renamed" else ("remove", "origin")))
    pull = pulls.get(GitHub(desk.project.pk, target.name), 1)
    assert fetch_base(policy, target.name, pull) == tip
    known = git(desk.root, "rev-list", "--all").split()
    assert (tip in known, proposed in known, unrelated in known) == (True, True, False)
    tracking = git(desk.root, "for-each-ref", "--format=%(refname:short)", f"--points-at={tip}", "refs/remotes")
    assert tracking == {"origin": "origin/main", "renamed": "hub/main"}.get(where, "")
    with pytest.raises(Conflict, match="no longer at"):
        fetch_base(policy, target.name, pull.model_copy(update={"commit": "1" * 40}))
    with pytest.raises(Conflict, match="no longer has gone"):
        fetch_base(policy, target.name, pull.model_copy(update={"base": "gone"}))
