"""Which pushes pass, and how the server makes them."""

import base64
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from adeproj.core.errors import Refusal
from adeproj.core.masking.values import SecretMask
from adeproj.projects.lanes import services as lanes
from adeproj.projects.models import Project
from adeproj.walls import drafts, gate, policy
from adeproj.walls.acts.push import Push, sender
from adeproj.walls.git import remotes, transport
from adeproj.walls.shell import reading
from tests.support.repos import branches, git, make_remote, make_repo

OWN = "git@example.com:team/shop.git"


@pytest.fixture
def root(project, tmp_path):
    root = tmp_path / "shop"
    git(root, "remote", "add", "origin", make_remote(tmp_path / "own.git"))
    git(root, "remote", "add", "upstream", make_remote(tmp_path / "foreign.git"))
    return root


@pytest.fixture
def push(boss, root):
    def push(remote=None, source=None, branch=None, force=False, folder=root):
        wanted = reading.Push(remote=remote, source=source, branch=branch, force=force)
        draft = drafts.propose(boss, Push.of(wanted, folder, SecretMask()))
        gate.perform(draft.pk)
        draft.refresh_from_db()
        return draft

    return push


@pytest.fixture
def lane(project, root):
    """A lane's folder, and its branch."""
    folder = lanes.create(project, "Bells").folder
    return folder, git(folder, "branch", "--show-current")


def commit(root, *options):
    git(root, "commit", "-q", "--allow-empty", "-m", f"Work {' '.join(options)}", *options)
    return git(root, "rev-parse", "HEAD")


@pytest.mark.parametrize(
    ("url", "own"),
    [
        ("https://token@example.com/Team/shop/", True),
        ("ssh://git@example.com:22/team/shop.git", True),
        ("https://example.com/team/shop-2", False),
        ("https://example.com/team/shop/../../other/shop", False),
        ("https://example.com:8443/team/shop", False),
        ("https://example.com@example.org/team/shop", False),
        ("https://example.org#@example.com/team/shop", False),
        ("git@example.com.example.org:team/shop.git", False),
        ("example.com/team/shop", False),
    ],
)
def test_a_repository_is_known_in_any_spelling_and_no_other_passes_for_it(url, own, tmp_path):
    assert remotes.is_own(url, [OWN], tmp_path) is own


def test_a_push_to_an_own_remote_passes_and_runs_no_hook_of_the_checkout(push, lane, root, tmp_path):
    folder, own = lane
    for name in ("pre-push", "reference-transaction"):
        (hook := root / ".git/hooks" / name).write_text(f"#!/bin/sh\ntouch {tmp_path}/hooked\n")
        hook.chmod(0o755)
    head = git(root, "rev-parse", "HEAD")
    assert push(folder=folder).status == push("origin", "HEAD", f"{own}-copy", folder=folder).status == "sent"
    assert branches(tmp_path / "own.git") == {own: head, f"{own}-copy": head}
    assert (git(root, "rev-parse", f"origin/{own}"), (tmp_path / "hooked").exists()) == (head, False)


def test_a_foreign_push_waits_and_takes_only_the_commit_that_was_shown(push, approve, lane, tmp_path):
    folder, own = lane
    shown, draft = git(folder, "rev-parse", "HEAD"), push("upstream", folder=folder)
    assert (draft.status, branches(tmp_path / "foreign.git")) == ("held", {})
    commit(folder)
    assert (approve(draft).status, branches(tmp_path / "foreign.git")) == ("sent", {own: shown})


def test_pointing_origin_elsewhere_makes_nothing_the_projects_own(push, lane, root, boss, tmp_path):
    folder, _ = lane
    policy.policy_of(boss.project.id)
    git(root, "remote", "set-url", "--push", "origin", tmp_path / "foreign.git")
    assert push("origin", folder=folder).status == "held"
    policy.set_own_remotes(boss, [str(tmp_path / "foreign.git")])
    commit(folder)
    assert push("origin", folder=folder).status == "sent"


def test_forcing_needs_a_yes_and_spares_work_that_nobody_saw(push, approve, root, tmp_path):
    own, first = tmp_path / "own.git", commit(root)
    approve(push())
    rewritten = commit(root, "--amend")
    assert (approve(push()).status, branches(own)["main"]) == ("held", first)
    forced = push(force=True)
    assert (forced.status, forced.payload["overwrites"]) == ("held", first)
    git(own, "update-ref", "refs/heads/main", f"{first}^")
    assert f"has moved from {first[:10]}" in approve(forced).problem
    git(own, "update-ref", "refs/heads/main", first)
    assert (approve(forced).status, branches(own)["main"]) == ("sent", rewritten)


def test_a_freeze_holds_a_push_to_an_own_remote_until_it_is_lifted(push, lane, boss, tmp_path):
    folder, _ = lane
    policy.set_frozen(boss, frozen=True)
    assert (push(folder=folder).status, branches(tmp_path / "own.git")) == ("held", {})
    policy.set_frozen(boss, frozen=False)
    assert push(folder=folder).status == "sent"


def test_only_origin_is_presumed_to_be_the_projects_own(push, lane, root, tmp_path):
    git(root, "remote", "add", "production", make_remote(tmp_path / "live.git"))
    assert push("production", folder=lane[0]).status == "held"


def test_a_bare_push_goes_where_git_would_send_it(push, approve, root, tmp_path):
    git(root, "remote", "set-url", "--add", "origin", make_remote(tmp_path / "mirror.git"))
    for key, value in {
        "push.default": "upstream",
        "branch.main.remote": "origin",
        "branch.main.merge": "trunk",
    }.items():
        git(root, "config", key, value)
    assert (approve(push()).status, [*branches(tmp_path / "own.git")]) == ("sent", ["trunk"])
    git(root, "config", "branch.main.pushRemote", tmp_path / "foreign.git")
    assert push().payload["to"] == str(tmp_path / "foreign.git")


def test_the_accounts_rewriting_sends_nothing_elsewhere_than_was_shown(push, approve, tmp_path, monkeypatch):
    foreign, other = tmp_path / "foreign.git", make_remote(tmp_path / "other.git")
    (tmp_path / ".gitconfig").write_text(f'[url "{other}"]\npushInsteadOf = {foreign}\n')
    monkeypatch.setenv("HOME", str(tmp_path))
    assert push("upstream").payload["to"] == str(other)
    approve(push(str(foreign)))
    assert ([*branches(foreign)], branches(other)) == (["main"], {})


@pytest.mark.parametrize("planted", ["before the draft", "after the last check"])
def test_no_link_brings_in_another_repositorys_commits(push, root, tmp_path, planted):
    secret = make_repo(tmp_path / "secret")
    head = commit(secret)
    git(secret, "repack", "-adq")
    (root / ".git/objects/pack").rmdir()
    (root / ".git/objects/pack").symlink_to(secret / ".git/objects/pack")
    act = Push(to=str(tmp_path / "own.git"), branch="x", commit=head, title="", force=False, overwrites="")
    with pytest.raises(Refusal, match="objects/pack is a link"):
        if planted == "before the draft":
            push("origin", head, "x")
        else:
            sender.send(act, policy.policy_of(Project.objects.get().pk))
    assert branches(tmp_path / "own.git") == {}


def test_a_push_with_no_answer_may_have_been_sent(push, lane, tmp_path, monkeypatch):
    (hook := tmp_path / "own.git/hooks/post-receive").write_text("#!/bin/sh\nsleep 60\n")
    hook.chmod(0o755)
    monkeypatch.setattr(transport, "TIMEOUT_SECONDS", 2)
    assert push(folder=lane[0]).status == "maybe_sent"


@pytest.mark.parametrize(
    ("wanted", "hint"),
    [
        ({"remote": "orign"}, "no remote 'orign'. There are: origin, upstream"),
        ({"remote": "--upload-pack=x:y"}, "not an address"),
        ({"remote": "ext::sh -c true"}, "not an address"),
        ({"remote": "."}, "within a project"),
        ({"source": "nowhere"}, "no branch 'nowhere'"),
        ({"source": "nightly", "branch": "nightly"}, "pushes no tags"),
        ({"source": "--all"}, "not a branch's name"),
        ({"source": "main", "branch": "refs/tags/v1"}, "not a branch's name"),
    ],
)
def test_a_push_that_makes_no_sense_says_why(push, root, wanted, hint):
    git(root, "tag", "nightly")
    with pytest.raises(Refusal, match=hint):
        push(**wanted)


class _GitHost(BaseHTTPRequestHandler):
    """Serves pushes to one repository, to those who know the password."""

    def log_message(self, *args):
        pass

    def do_GET(self):
        self._answer("advertisement", b"001f# service=git-receive-pack\n0000", "--advertise-refs")

    def do_POST(self):
        self._answer("result", b"")

    def _answer(self, kind, start, *options):
        if self.headers["authorization"] != f"Basic {base64.b64encode(b'cto:s3cret').decode()}":
            self.send_response(401)
            self.send_header("www-authenticate", "Basic")
            return self.end_headers()
        given = self.rfile.read(int(self.headers["content-length"] or 0))
        said = subprocess.check_output(
            ["git", "receive-pack", "--stateless-rpc", *options, self.server.repo], input=given
        )
        self.send_response(200)
        self.send_header("content-type", f"application/x-git-receive-pack-{kind}")
        self.end_headers()
        return self.wfile.write(start + said)


def test_the_server_uses_a_credential_that_the_draft_never_holds(push, lane, root, boss, tmp_path):
    folder, own = lane
    with HTTPServer(("127.0.0.1", 0), _GitHost) as host:
        host.repo, address = tmp_path / "own.git", f"127.0.0.1:{host.server_port}/shop.git"
        threading.Thread(target=host.serve_forever, args=(0.02,), daemon=True).start()
        git(root, "remote", "set-url", "origin", f"http://cto:wrong-one@{address}")
        refused = push(folder=folder)
        git(root, "remote", "set-url", "origin", f"http://cto:s3cret@{address}")
        sent = push(folder=folder)
        host.shutdown()
    assert (refused.status, "wrong-one" in refused.problem) == ("failed", False)
    assert (sent.status, sent.payload["to"], [*branches(host.repo)]) == ("sent", f"http://{address}", [own])
    assert policy.policy_of(boss.project.id).own_remotes == [f"http://{address}"]
