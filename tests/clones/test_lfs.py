"""Git LFS, with the real git-lfs."""

import hashlib
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from adeproj.projects.clones.clone import CannotClone
from adeproj.projects.lanes import changing, services
from adeproj.sandbox.git import config as git_config
from adeproj.sandbox.git import own_git
from tests.delegation.desk import head
from tests.support.clones import COMMIT, save
from tests.support.repos import branches, git, make_remote, make_repo

pytestmark = pytest.mark.slow
ATTRIBUTES = "*.bin filter=lfs diff=lfs merge=lfs -text\n"
CHANGE = f"echo second > model.bin && {COMMIT}"


def stored(store, content):
    object_id = hashlib.sha256(content.encode()).hexdigest()
    return store / "objects" / object_id[:2] / object_id[2:4] / object_id


@pytest.fixture
def shop(shop):
    if not shutil.which("git-lfs"):
        pytest.skip("git-lfs is not installed.")
    git(shop.root, "lfs", "install")
    save(shop.root, {".gitattributes": ATTRIBUTES, "model.bin": "first\n", "empty.bin": ""})
    return shop


class _LfsServer(BaseHTTPRequestHandler):
    """Takes uploads by the batch API, and has no locks."""

    def do_POST(self):
        asked = json.loads(self._body())
        upload = {"actions": {"upload": {"href": self.server.url}}}
        answer = {"objects": [each | upload for each in asked.get("objects", [])]}
        self._answer(200 if self.path.endswith("/batch") else 404, answer)

    def do_PUT(self):
        self.server.uploads.append(self._body())
        self._answer(200, {})

    def _body(self):
        return self.rfile.read(int(self.headers["content-length"]))

    def _answer(self, status, answer):
        self.send_response(status)
        self.send_header("content-type", "application/vnd.git-lfs+json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def lfs_server():
    with ThreadingHTTPServer(("127.0.0.1", 0), _LfsServer) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/lfs"
        server.uploads = []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def remote(shop, tmp_path):
    remote = make_remote(tmp_path / "remote.git")
    git(shop.root, "remote", "add", "origin", remote.as_uri())
    git(shop.root, "push", "-q", "origin", "main")
    return remote


@pytest.mark.parametrize("setup", ["usual", "skip smudge", "store elsewhere"])
def test_a_worker_and_a_check_see_content_and_a_pointer_lands(shop, tmp_path, setup):
    if setup == "skip smudge":
        git(shop.root, "lfs", "install", "--skip-smudge")
    if setup == "store elsewhere":
        git(shop.root, "config", "lfs.storage", (shop.root / ".git/lfs").rename(tmp_path / "store"))
    lane, folder = shop.new_lane()
    assert shop.work(folder, f"git lfs pull && cat model.bin && {CHANGE}") == "first"
    assert shop.checked(folder, "git lfs pull && cat model.bin && touch model.bin && git status -s") == "second"
    assert shop.work(folder, "git checkout -q HEAD~ model.bin && cat model.bin && git reset -q --hard") == "first"
    assert shop.call("git.status", lane)["changes"] == []
    shop.land(lane)
    assert git(shop.root, "cat-file", "blob", "HEAD:model.bin").startswith("version https://git-lfs")
    assert (shop.root / "model.bin").read_text() == "second\n"
    assert git(shop.root, "lfs", "fsck") == "Git LFS fsck OK"


def test_the_servers_own_commit_stores_a_pointer(shop):
    lane, folder = shop.new_lane()
    (folder / "new.bin").write_text("new\n")
    shop.call("git.commit", lane, message="Add")
    assert "+oid sha256:" in shop.call("lanes.diff", lane)["patch"]
    assert stored(shop.root / ".git/lfs", "new\n").read_text() == "new\n"


def test_the_cto_reads_the_projects_folder_and_a_plain_chat_commits_in_it(shop):
    (shop.root / "model.bin").touch()
    assert shop.work(shop.root, "git status -s", writable=False) == ""
    shop.work(shop.root, CHANGE)
    assert stored(shop.root / ".git/lfs", "second\n").exists()


def test_it_works_without_a_sandbox(shop, monkeypatch):
    monkeypatch.setattr(own_git, "sandbox_problem", lambda: "It is off.")
    lane, folder = shop.new_lane(**{"new.bin": "new"})
    assert shop.checked(folder, "cat model.bin new.bin") == "first\nnew"
    shop.land(lane)
    assert (shop.root / "new.bin").read_text() == "new\n"


def test_a_worker_cannot_corrupt_the_projects_store(shop):
    lane, folder = shop.new_lane()
    first = stored(shop.root / ".git/lfs", "first\n")
    own = "$(git config lfs.storage)/objects/*/*/*"
    spoil = f"for file in {own}; do test -f $file && echo poison > $file; done"
    shop.work(folder, f"! (echo poison > {first}) && rm model.bin && git checkout -q . && {CHANGE} && {spoil}")
    assert (first.read_text(), stored(shop.root / ".git/lfs", "second\n").exists()) == ("first\n", False)
    result = shop.check(folder, "grep poison model.bin")
    assert (result.outcome, "model.bin is missing or damaged" in result.summary) == ("inconclusive", True)
    assert "model.bin is missing or damaged" in shop.refusal("lanes.land", lane)


def test_content_that_was_committed_past_the_filter_is_neither_judged_nor_landed(shop):
    lane, folder = shop.new_lane()
    blob = "$(echo raw | git hash-object -w --stdin)"
    shop.work(folder, f"git update-index --cacheinfo 100644,{blob},model.bin && git commit -qm Raw")
    assert shop.check(folder, "true").outcome == "inconclusive"
    assert "model.bin belongs in Git LFS" in shop.refusal("lanes.land", lane)


def test_absent_content_is_refused_before_work_starts(shop):
    stored(shop.root / ".git/lfs", "first\n").unlink()
    assert "model.bin is missing or damaged" in shop.refusal("lanes.create", name="Bells")


def test_a_server_without_git_lfs_says_so(shop, remote, monkeypatch):
    lane, folder = shop.new_lane(bell="ring")
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name, **more: None if name == "git-lfs" else which(name, **more))
    assert "Git LFS, which is not set up" in shop.refusal("lanes.create", name="Horns")
    assert "Git LFS, which is not set up" in shop.refusal("git.push", lane)
    git(folder, "rm", "-q", "*.bin")
    git(folder, "commit", "-qm", "Do without")
    shop.push(lane)


def test_links_and_deep_folders_in_a_workers_store_bring_nothing_in(shop, tmp_path):
    (secret := tmp_path / "secret").write_text("secret\n")
    link = stored(Path("$(git config lfs.storage)"), "secret\n")
    _, folder = shop.new_lane()
    deep = f"$(git config lfs.storage)/objects/{'d/' * 1200}"
    shop.work(folder, f"{CHANGE} && mkdir -p {link.parent} {deep} && ln -s {secret} {link}")
    assert shop.checked(folder, "cat model.bin") == "second"
    assert not stored(shop.root / ".git/lfs", "secret\n").exists()
    shop.work(folder, "rm -r $(git config lfs.storage)")


def test_a_push_takes_the_objects_along(shop, remote, tmp_path):
    lane, folder = shop.new_lane()
    shop.work(folder, f"{CHANGE} && echo third > model.bin && {COMMIT}")
    stored(shop.root / ".git/lfs", "first\n").unlink()
    shop.push(lane)
    git(tmp_path, "clone", "-q", "-b", git(folder, "branch", "--show-current"), remote.as_uri(), "colleague")
    assert (tmp_path / "colleague/model.bin").read_text() == "third\n"
    assert stored(remote / "lfs", "second\n").exists()


def test_a_push_whose_objects_are_missing_moves_no_branch(shop, remote):
    lane, folder = shop.new_lane()
    shop.work(folder, f"{CHANGE} && rm -r $(git config lfs.storage)")
    assert "Git LFS files can't be uploaded" in shop.refusal("git.push", lane)
    assert list(branches(remote)) == ["main"]


def test_only_the_user_chooses_where_objects_go(shop, remote, lfs_server):
    lane, folder = shop.new_lane()
    shop.work(folder, f"git config -f .lfsconfig lfs.url {lfs_server.url} && {CHANGE}")
    assert ".lfsconfig names an LFS server" in shop.refusal("git.push", lane)
    assert lfs_server.uploads == []
    git(shop.root, "config", "lfs.url", lfs_server.url)
    shop.push(lane)
    assert lfs_server.uploads == [b"second\n"]


def test_a_fetch_brings_a_colleagues_objects(shop, remote, tmp_path):
    git(tmp_path, "clone", "-q", remote.as_uri(), "colleague")
    save(tmp_path / "colleague", {"model.bin": "theirs\n"})
    git(tmp_path / "colleague", "push", "-q")
    shop.call("git.fetch")
    assert (shop.new_lane()[1] / "model.bin").read_text() == "theirs\n"


def test_a_submodule_has_its_own_objects(shop, tmp_path):
    library = make_repo(tmp_path / "library")
    save(library, {".gitattributes": ATTRIBUTES, "data.bin": "inner\n"})
    git(shop.root, "-c", "protocol.file.allow=always", "submodule", "-q", "add", library.as_uri(), "library")
    save(shop.root, {})
    _, folder = shop.new_lane(bell="ring")
    look = "cat library/data.bin; touch library/data.bin; git status -s"
    assert shop.work(folder, look) == shop.checked(folder, look) == "inner"


def test_a_lane_that_has_only_pointers_is_completed_and_keeps_its_edits(shop):
    save(shop.root, {"other.bin": "other\n"})
    lane, folder = shop.new_lane()
    shutil.rmtree(shop.root / ".git/worktrees" / folder.name / "modules")
    (folder / "model.bin").write_text(git(folder, "cat-file", "blob", "HEAD:model.bin") + "\n")
    (folder / "other.bin").write_text("mine\n")
    services.complete(services.find(shop.project, lane["laneId"]))
    assert shop.work(folder, "cat model.bin other.bin; git status -s") == "first\nmine\n M other.bin"
    assert head(folder) == head(shop.root)


def test_content_is_written_where_git_converts_line_endings(shop):
    save(shop.root, {".gitattributes": "* text=auto eol=crlf\n*.bin filter=lfs\n"})
    _, folder = shop.new_lane(bell="ring")
    assert shop.work(folder, "cat model.bin") == shop.checked(folder, "cat model.bin") == "first"


def test_attributes_alone_do_not_require_git_lfs(open_shop, tmp_path, monkeypatch):
    read, no_system = git_config.read, {"GIT_CONFIG_NOSYSTEM": "1"}
    monkeypatch.setattr(
        git_config, "read", lambda *args, env=(), **more: read(*args, env=dict(env) | no_system, **more)
    )
    root = make_repo(tmp_path / "plain")
    save(root, {".gitattributes": ATTRIBUTES})
    shop = open_shop(root)
    lane, folder = shop.new_lane()
    shop.work(folder, f"echo raw > model.bin && {COMMIT}")
    assert git(folder, "cat-file", "blob", "HEAD:model.bin") == shop.checked(folder, "cat model.bin") == "raw"
    shop.land(lane)
    assert (shop.new_lane("Horns")[1] / "model.bin").read_text() == "raw\n"


def test_a_switch_needs_content_unless_the_user_skips_it(shop):
    git(shop.root, "switch", "-qc", "other")
    save(shop.root, {"model.bin": "second\n"})
    git(shop.root, "switch", "-q", "main")
    stored(shop.root / ".git/lfs", "second\n").unlink()
    with pytest.raises(CannotClone, match="`git lfs fetch origin other`"):
        changing.switch(shop.root, "other", create=False)
    git(shop.root, "lfs", "install", "--skip-smudge")
    changing.switch(shop.root, "other", create=False)
    assert (shop.root / "model.bin").read_text().startswith("version https://git-lfs")
    assert git(shop.root, "status", "-sb") == "## other"


def test_only_committed_content_reaches_the_projects_store(shop):
    _, folder = shop.new_lane()
    drafts = "echo draft > model.bin && git diff && echo staged > model.bin && git add model.bin"
    shop.work(folder, f"{drafts} && {CHANGE} && echo third > model.bin && {COMMIT}")
    expected = {stored(shop.root / ".git/lfs", f"{text}\n") for text in ("first", "second", "third")}
    assert set(shop.root.glob(".git/lfs/objects/*/*/*")) == expected
    shop.checked(folder, "true")
    assert set(shop.root.glob(".git/lfs/objects/*/*/*")) == expected


def test_damaged_content_is_refused_for_a_lane_and_a_move(shop):
    first = stored(shop.root / ".git/lfs", "first\n")
    first.unlink()
    first.write_text("wrong\n")
    assert "model.bin is missing or damaged" in shop.refusal("lanes.create", name="Bells")
    save(shop.root, {"model.bin": "second\n"})
    with pytest.raises(CannotClone, match="missing or damaged"):
        changing.undo(shop.root)
