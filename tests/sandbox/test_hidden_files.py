"""Untracked credential files are hidden from agents, until an owner hands them over."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from adeproj.environments.hidden_files import Activity, hidden_in, note_work
from adeproj.projects.lanes import services as lanes
from adeproj.sandbox.filesystem.credential_files import is_credential
from tests.sandbox.test_runtimes import SHOWN, run_script
from tests.support.model_server import Reply
from tests.support.personal import Terminal
from tests.support.product import ALPHA
from tests.support.repos import commit_files, git, make_repo
from tests.support.waiting import until

SECRET = "quartz-heron-5512"


def plant(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"BILLING={SECRET}\n")


def names_hidden(folder, *handed_over):
    return {str(path.relative_to(folder)) for path in hidden_in(folder, handed_over)}


@pytest.fixture
def root(project, settings, tmp_path):
    settings.ADE_HOME = tmp_path / "state"
    settings.ADE_HOME.mkdir()
    return project.lanes.get().folder


def test_credential_files_are_told_from_their_templates_and_from_code():
    held = (
        *(".env", ".ENV", "web/.env.local", "prod.env", ".envrc", ".npmrc", "deploy/id_ed25519", "certs/server.pem"),
        *("config/master.key", "secrets.yaml", "secrets/db", ".aws/config", "client_secret_12.json", "prod.tfvars"),
        *("shop/local_settings.py", "gcp-service-account.json", ".streamlit/secrets.toml", "terraform.tfstate"),
    )
    plain = (
        *(".env.example", "id_rsa.pub", "src/secrets/vault.py", "src/secrets/Vault.scala", "env.d.ts", "dev.sqlite3"),
        *("password_field.dart", "forgot-password.json", "rotate_secrets.sh", "vendor/cacert.pem", "UserSecrets.dll"),
    )
    assert [name for name in (*held, *plain) if is_credential(name)] == list(held)


def test_only_untracked_ones_are_hidden_wherever_they_lie(root):
    commit_files(root, {".gitignore": "config/\n", "tests/test.pem": "public"})
    inner = make_repo(root / "vendor/inner")
    commit_files(inner, {".npmrc": "fund=false"})
    plant(root, ".env", "config/deep/.env", "vendor/inner/.env", "private/live.conf", "node_modules/a/ca.pem")
    (root / ".env.local").symlink_to("private/live.conf")
    everything = {".env", "config/deep/.env", "vendor/inner/.env", "private/live.conf"}
    assert names_hidden(root) == everything
    assert names_hidden(root, "config/deep/.env") == everything - {"config/deep/.env"}


def test_untracked_settings_are_hidden_while_they_show_a_credential(root):
    commit_files(root, {"backend/pyvenv.cfg": "", ".cursor/rules": ""})
    (settings := root / "docker-compose.override.yml").write_text("ports: [8000]\n")
    assert not names_hidden(root)
    settings.write_text("environment:\n  DATABASE_URL: postgres://shop:t7Hq-92kd@db.internal/shop\n")
    others = {".cursor/mcp.json", "gradle.properties", "config.py", "backend/.yarnrc.yml"}
    for name in others:
        (root / name).write_text(f"token: ghp_{'a1B2' * 9}")
    assert names_hidden(root) == {settings.name, *others}


def test_a_file_comes_to_light_when_a_person_has_git_track_it_and_not_when_an_agent_does(root):
    plant(root, "config/.env", "server.key")
    before = hidden_in(root)
    readme = git(root, "rev-parse", "HEAD:README.md")
    git(root, "update-index", "--add", "--cacheinfo", f"100644,{readme},config/.env")
    note_work(root, before, [])
    git(root, "add", "server.key")
    (root / "server.key").write_text("edited since")
    assert names_hidden(root) == {"config/.env"}
    git(root, "add", "config/.env")
    assert not names_hidden(root)


def test_what_an_agent_made_stays_in_its_sight_until_a_person_changes_it(project, root):
    lane = lanes.create(project, "Bells").folder
    plant(lane, "persons.key")
    before = hidden_in(lane)
    plant(lane, ".env", "generated.pem", "added-by-a-person.env")
    note_work(lane, before, [Activity(time.time() - 60, "make certificates; cp process.env .env")])
    assert names_hidden(lane) == {"persons.key", "added-by-a-person.env"}
    assert {Path(name).name for name in names_hidden(root)} == names_hidden(lane)
    (lane / ".env").write_text("BILLING=the-real-one\n")
    assert ".env" in names_hidden(lane)


def test_in_the_projects_own_folder_an_agent_made_only_what_it_named_at_the_time(root):
    plant(root, ".env", "test.key", "later.key")
    earlier = Activity(time.time() - 60, "ls later.key", ended=time.time() - 50)
    note_work(root, (), [earlier, Activity(time.time() - 50, "grep process.env .env.example > test.key")])
    assert names_hidden(root) == {".env", "later.key"}


def test_a_copy_of_a_tracked_template_is_no_secret(root):
    commit_files(root, {".env.example": f"BILLING={SECRET}\n"})
    plant(root, ".env")
    assert not names_hidden(root)


def test_hundreds_are_hidden_and_an_edit_in_place_ends_no_process(machine):
    names = [*(f"keys/{number}.pem" for number in range(300)), *(f"{number:0200}.pem" for number in range(300))]
    plant(machine.lane, *names)
    sandbox = machine.sandbox(hidden=tuple(machine.lane / name for name in names))

    def edit():
        until((machine.lane / "started").exists, "it runs")
        (machine.lane / names[-1]).write_text(f"BILLING={SECRET}-2\n")

    with ThreadPoolExecutor() as pool:
        editing = pool.submit(edit)
        said = machine.run("touch started; sleep 1; grep -rl BILLING . | wc -l; ls keys | wc -l", sandbox)
        editing.result()
    assert said.split() == ["0", "0"]


@pytest.mark.usefixtures("sandbox_works")
@pytest.mark.parametrize("selection", SHOWN, ids=lambda selection: selection["provider"])
def test_no_shell_reads_moves_or_commits_one(embedded, model, selection):
    chat = embedded.new_project().new_chat(selection, permissionMode="full-auto")
    chat.say("Hello.")
    plant(chat.root, ".env", "config [old]/server.key")
    script = "cat .env; ln .env linked; mv config* moved; rm .env; grep -rs BILLING . | rev; git add -A; git status -s"
    said = run_script(chat, model, script)
    assert "hidden from agents" in said
    assert SECRET not in said and SECRET[::-1] not in said
    assert git(chat.root, "diff", "--cached", "--name-only") == "probe.sh"
    assert SECRET in (chat.root / ".env").read_text()


@pytest.mark.usefixtures("sandbox_works")
def test_a_plain_chat_keeps_its_own_file_from_turn_to_turn(embedded, model):
    chat = embedded.new_project().new_chat(ALPHA, permissionMode="full-auto")
    model.on("Set up", Reply(calls=[("write", {"path": ".env", "content": "PORT=3000\n"})]))
    chat.say("Set up.")
    assert run_script(chat, model, "cat .env") == "PORT=3000\n"


@pytest.mark.usefixtures("sandbox_works")
def test_the_ctos_tools_and_terminals_get_it_only_once_it_is_handed_over(product, model):
    cto = product.new_project().open()
    commit_files(cto.root, {".gitignore": ".env\n"})
    plant(cto.root, ".env")
    member = cto.add_user(f"member-{cto.project_id[:8]}", "member")
    assert SECRET in cto.call("files.read", {"path": ".env"})["text"]
    assert "An owner can hand it over" in cto.refusal("files.read", {"path": "./.env"}, token=member)
    for tool in ("readWorkspaceFile", "read"):
        model.on(f"Use {tool} now", Reply(calls=[(tool, {"path": ".env"})]))
        assert "An owner can hand it over" in cto.events("tool_result", cto.say(f"Use {tool} now."))[0]["result"]
    terminal = Terminal(cto, cto.call("lanes.createTerminal", {"laneId": primary_of(cto)}))
    assert "hidden from agents" in terminal.run("cat .env")
    terminal.call("Dispose")
    assert not [request for request in model.requests if SECRET in request.text]
    cto.call("work.acceptEnvironment", {"copiedFiles": [".env"], "testCommand": "true"})
    assert SECRET in run_script(cto, model, "cat .env")


def primary_of(cto):
    return next(lane["laneId"] for lane in cto.call("lanes.list")["lanes"] if lane["isPrimary"])
