"""What a sandbox sees of the machine's files."""

import os
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from adeproj.projects import git as servers
from adeproj.projects.search_path import drop_lanes_from_path
from adeproj.sandbox.confinement import CannotConfine, Needs
from adeproj.sandbox.filesystem import agent_files, system
from tests.support.repos import git, make_repo
from tests.support.waiting import until

COMMIT = "echo new > new.txt && git add new.txt && git commit -qm Added"


def test_a_lane_takes_a_commit_but_nothing_that_git_would_run_outside(machine):
    sandbox = machine.sandbox(read_only=(machine.lane / "docs/.ade",))
    forbidden = [
        *("touch docs/.ade/x", "rmdir docs/.ade", "mv docs moved", "mv .git moved", "mv .git/objects .git/moved"),
        *("git config core.pager x", "echo >> .git/config", "rm .git/config", "touch .git/hooks/pre-commit"),
        *("mv .git/hooks .git/moved", "touch .git/objects/info/alternates", "mkdir .git/modules/x", "touch ../beside"),
    ]
    ordinary = [COMMIT, "git checkout -qb topic", "touch docs/guide.md", "touch /tmp/x ~/x"]
    assert machine.succeeding([*forbidden, *ordinary], sandbox) == ordinary
    assert git(machine.lane, "log", "-1", "--format=%s by %an") == "Added by adeproj agent"


def test_a_read_only_checkout_can_be_read_with_git(machine):
    commands = ["git status", "git log", "touch new", "rm README.md", "git branch topic"]
    assert machine.succeeding(commands, machine.sandbox(writable=False)) == commands[:2]


def test_commits_carry_the_users_name_and_git_shows_no_credential(machine):
    machine.plant(machine.user / ".gitconfig", '[user]\nname = Kari "K" Nord\nemail = kari@example.com\n')
    for key, value in {
        "remote.origin.url": "https://me:planted-secret@example.com/shop.git",
        "url.https://planted-secret@example.com/.insteadOf": "shop:",
        "http.https://example.com/.extraHeader": "Authorization: planted-secret",
        "credential.helper": "!echo password=planted-secret",
        "commit.gpgSign": "true",
        "alias.say": '!echo "a\\b"',
    }.items():
        git(machine.lane, "config", key, value)
    machine.plant(machine.lane / ".git/modules/lib/config", "[remote]\nurl = https://planted-secret@example.com\n")
    shown = machine.run(f"{COMMIT}; git config --list; cat .git/config .git/modules/lib/config")
    assert "planted-secret" not in shown
    assert {"remote.origin.url=https://example.com/shop.git", 'alias.say=!echo "a\\b"'} <= set(shown.splitlines())
    assert git(machine.lane, "log", "-1", "--format=%an %ae") == "Kari K Nord kari@example.com"


def test_a_linked_worktree_takes_a_commit_and_its_main_checkout_stays_closed(machine):
    main, linked = machine.lane, machine.folder / "linked"
    git(main, "worktree", "add", "-q", str(linked))
    own = main / ".git/worktrees/linked"
    forbidden = [f"cat {main}/README.md", "echo > .git", f"echo > {own}/commondir", f"echo > {main}/.git/HEAD"]
    sandbox = machine.sandbox(workspace=linked, other_workspaces=(main,))
    assert machine.succeeding([*forbidden, f"touch {main}/.git/hooks/x", COMMIT], sandbox) == [COMMIT]
    assert git(main, "log", "-1", "--format=%s", "linked") == "Added"


def test_a_commondir_that_an_agent_makes_opens_nothing_and_does_not_stay(machine):
    other, sandbox = make_repo(machine.folder / "other"), machine.sandbox()
    machine.run(f"echo {other}/.git > .git/commondir", sandbox)
    assert machine.succeeding([f"cat {other}/.git/HEAD"], machine.sandbox(writable=False)) == []
    machine.wait_for(sandbox.close())
    assert not (machine.lane / ".git/commondir").exists()


def test_what_is_private_stays_closed_inside_the_workspace_or_an_added_folder(machine):
    machine.state = machine.lane / "var/state"
    os.environ["HOME"] = str(home := machine.folder / "added/home")
    other = machine.folder / "added/other"
    closed = [machine.plant(folder / "key") for folder in (machine.state, home, other, machine.folder / "elsewhere")]
    added = machine.plant(machine.folder / "added/data")
    sandbox = machine.sandbox(extra_paths=(added.parent,), other_workspaces=(other,))
    commands = [*(f"cat {file}" for file in (added, *closed)), "mv var moved", f"touch {added}"]
    assert machine.succeeding(commands, sandbox) == [f"cat {added}"]


def test_system_settings_that_not_everyone_may_read_are_masked(machine, monkeypatch):
    etc = machine.folder / "etc"
    machine.plant(etc / "hosts", "public")
    machine.plant(etc / "shadow", mode=0o640)
    machine.plant(etc / "keys/host.pem").parent.chmod(0o700)
    monkeypatch.setattr(system, "FOLDERS", (*system.FOLDERS, etc))
    monkeypatch.setattr(system, "_SETTINGS", (str(etc),))
    assert machine.run(f"grep -rh . {etc}") == "public"


def test_toolchains_on_the_path_work_without_their_credentials(machine):
    user = machine.user
    machine.plant(user / ".pyenv/shims/snake", '#!/bin/sh\nexec "$PYENV_ROOT/versions/3/bin/snake"', 0o755)
    machine.plant(user / ".pyenv/versions/3/bin/snake", "#!/bin/sh", 0o755)
    machine.plant(user / ".cargo/bin/rustup", '#!/bin/sh\nls "$RUSTUP_HOME/toolchains/stable"', 0o755)
    machine.plant(user / ".rustup/toolchains/stable", "")
    venv = user / ".local/share/pipx/venvs/tool"
    machine.plant(venv / "lib/code", "")
    (user / ".local/bin").mkdir()
    (user / ".local/bin/tool").symlink_to(machine.plant(venv / "bin/tool", f"#!/bin/sh\nls {venv}/lib/code", 0o755))
    machine.plant(user / "bin/own", "#!/bin/sh", 0o755)
    closed = [machine.plant(user / name) for name in (".cargo/credentials.toml", ".local/share/keyring", "lib/notes")]
    entries = [user / name for name in (".pyenv/shims", ".cargo/bin", ".local/bin", "bin", "", "..")]
    os.environ["PATH"] = os.pathsep.join([*map(str, entries), os.environ["PATH"]])
    tools = ["snake", "rustup", "tool", "own", f"{sys.executable} -c 'import h11'"]
    assert machine.succeeding([*tools, *(f"cat {file}" for file in closed), f"touch {user}/bin/x"]) == tools


def test_no_link_in_the_lane_widens_the_mounts(machine):
    secret = machine.plant(machine.user / "private/bin/key", mode=0o755)
    (machine.lane / "bin").symlink_to(secret.parent)
    (machine.lane / "tools").mkdir()
    (machine.lane / "tools/key").symlink_to(secret)
    os.environ["PATH"] += f":{machine.lane}/bin:{machine.lane}/tools:."
    needs = Needs(programs=(machine.lane / "tools/key",), files=(machine.lane / "bin/key",))
    sandbox = machine.sandbox(needs, extra_paths=(machine.lane / "bin",))
    assert machine.succeeding([f"cat {secret}", "cat bin/key", "cat tools/key"], sandbox) == []
    with pytest.raises(CannotConfine, match="symbolic link"):
        machine.run("true", machine.sandbox(read_only=(machine.lane / "bin",)))


def test_a_socket_outside_the_mounts_cannot_be_reached(machine):
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address := f"\0{machine.folder.name}-{os.getpid()}")
        listener.listen()
        connect = f"import socket; socket.socket(socket.AF_UNIX).connect({address!r})"
        assert "Connection refused" in machine.run(f'{sys.executable} -S -c "{connect}"')


def test_a_process_has_no_capability_and_namespaces_of_its_own(machine):
    kinds = ("pid", "ipc", "uts", "net", "mnt")
    shown = machine.run(f"grep ^Cap /proc/self/status; cd /proc/self/ns; readlink {' '.join(kinds)}").splitlines()
    assert {int(line.split()[1], 16) for line in shown[:-5]} == {0}
    assert not set(shown[-5:]) & {str(Path("/proc/self/ns", kind).readlink()) for kind in kinds}


def test_a_home_lasts_for_its_own_chat_alone(machine):
    machine.run("echo kept > ~/note; echo gone > /tmp/note")
    assert machine.run("cat ~/note /tmp/note 2>/dev/null") == "kept"
    commands = ["cat ~/note", f"cat {machine.state}/homes/one/note"]
    assert machine.succeeding(commands, machine.sandbox(home=machine.state / "homes/two")) == []


def test_the_users_settings_are_read_only_and_nothing_beside_them_shows(machine):
    settings, transcript = (machine.plant(machine.user / ".tool" / name) for name in ("rc", "log"))
    allowed = ["grep planted ~/.tool/rc", f"cat {settings}", "touch ~/.tool/cache"]
    forbidden = ["echo > ~/.tool/rc", "rm ~/.tool/rc", "mv ~/.tool ~/moved", f"echo > {settings}", f"cat {transcript}"]
    assert (
        machine.succeeding([*allowed, *forbidden], machine.sandbox(Needs(settings={".tool/rc": settings}))) == allowed
    )
    assert machine.succeeding(["ls ~/.tool/rc"], machine.sandbox(Needs(settings={".tool/rc": None}))) == []


def test_the_server_follows_no_link_in_a_home(machine):
    kept = machine.plant(machine.folder / "outside/projects/kept")
    leave_links = f"rm -rf ~/.tool; ln -s {kept.parents[1]} ~/.tool; ln -sf {kept} ~/copy"
    machine.run("mkdir -p ~/locked/in; chmod 500 ~/locked")
    machine.run(leave_links, sandbox := machine.sandbox())
    sandbox.erase_from_home(".tool/projects")
    machine.run(leave_links, machine.sandbox(Needs(copies={".tool/projects/kept": "new", "copy": "new"})))
    agent_files.remove(machine.state, "homes/one")
    assert (kept.read_text(), list((machine.state / "homes").iterdir())) == ("planted-secret", [])


def test_a_sandbox_is_outdated_once_a_protected_file_is_replaced(machine):
    machine.run(COMMIT, sandbox := machine.sandbox())
    assert not sandbox.is_outdated()
    git(machine.lane, "remote", "add", "origin", "https://example.com/shop.git")
    assert sandbox.is_outdated()


def test_a_running_process_is_ended_when_the_git_configuration_is_replaced(machine):
    def configure():
        until((machine.lane / "started").exists, "it runs")
        git(machine.lane, "config", "core.pager", "less")

    with ThreadPoolExecutor() as user:
        user.submit(configure)
        assert "was changed from outside" in machine.run("touch started; sleep 30; echo survived")


def test_no_agent_writes_in_a_checkout_that_the_server_imports_from(machine, monkeypatch):
    monkeypatch.syspath_prepend(machine.lane)
    assert machine.run("echo read", machine.sandbox(writable=False)) == "read"
    with pytest.raises(CannotConfine, match="could change the server"):
        machine.run("true")


def test_a_tree_of_any_depth_is_removed(machine):
    machine.run(f"mkdir -p /tmp/{'d/' * 1200} /tmp/0/0; touch /tmp/1 /tmp/0/0/0", sandbox := machine.sandbox())
    machine.wait_for(sandbox.close())
    assert list((machine.state / "run").glob("*/*")) == []


def test_git_has_borrowed_objects_and_the_users_ignore_rules(machine):
    machine.plant(machine.user / ".config/git/ignore", ".env\n")
    git(machine.folder, "clone", "-q", "--shared", "shop", "copy")
    sandbox = machine.sandbox(workspace=machine.folder / "copy", other_workspaces=(machine.lane,))
    assert machine.run("touch .env new; git status --short; git log --format=%s", sandbox) == "?? new\nOpen the shop"


def test_the_servers_own_git_lets_nothing_out_that_an_agent_left(machine):
    outside, other = machine.plant(machine.folder / "outside", ""), make_repo(machine.folder / "other")
    git(machine.lane, "config", "filter.tidy.clean", "./tidy")
    machine.plant(machine.lane / "tidy", f"#!/bin/sh\necho ran > {outside}; echo changed", 0o755)
    machine.run("echo '*.md filter=tidy' > .gitattributes; touch -d yesterday README.md")
    machine.run(f"ln -sf {outside} .git/logs/HEAD")
    assert " M README.md" in servers.git(machine.lane, "status", "--porcelain")
    with suppress(servers.GitError):
        servers.git(machine.lane, "update-ref", "-m", "Moved", "HEAD", "HEAD", writes="refs")
    machine.run(f"ln -sf {other}/.git/index .git/index")
    assert (outside.read_text(), servers.git(machine.lane, "ls-files")) == ("", "")


def test_the_server_looks_for_no_program_in_a_project(project, monkeypatch):
    monkeypatch.setenv("PATH", f"{project.root}/.venv/bin:.:/usr/bin")
    drop_lanes_from_path()
    assert os.environ["PATH"] == "/usr/bin"
