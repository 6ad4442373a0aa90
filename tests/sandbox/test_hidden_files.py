"""Untracked credential files are hidden from agents, until an owner hands them over."""

import pytest

from adeproj.environments.hidden_files import claim_new, hidden_in
from adeproj.projects.lanes import services as lanes
from adeproj.sandbox.credential_files import is_credential
from tests.sandbox.test_runtimes import SHOWN, run_script
from tests.support.model_server import Reply
from tests.support.personal import Terminal
from tests.support.product import ALPHA
from tests.support.repos import commit_files, git, make_repo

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
    plain = (".env.example", "id_rsa.pub", "src/secrets/vault.py", "password_reset.html", "env.d.ts", "dev.sqlite3")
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


def test_a_hidden_file_comes_to_light_only_once_its_content_is_committed(root):
    plant(root, "config/.env")
    assert names_hidden(root) == {"config/.env"}
    readme = git(root, "rev-parse", "HEAD:README.md")
    git(root, "update-index", "--add", "--cacheinfo", f"100644,{readme},config/.env")
    (root / "config/pyvenv.cfg").touch()
    assert names_hidden(root) == {"config/.env"}
    git(root, "add", "config/.env")
    assert not names_hidden(root)


def test_what_an_agent_made_stays_in_its_sight_until_a_person_changes_it(project, root):
    lane = lanes.create(project, "Bells").folder
    plant(lane, "persons.env")
    before = hidden_in(lane)
    plant(lane, ".env")
    claim_new(lane, before, lambda name: False)
    assert names_hidden(lane) == {"persons.env"}
    assert names_hidden(root) == {str((lane / "persons.env").relative_to(root))}
    (lane / ".env").write_text("BILLING=the-real-one\n")
    assert names_hidden(lane) == {"persons.env", ".env"}


def test_in_the_projects_own_folder_an_agent_made_only_what_it_named(root):
    plant(root, ".env", "test.key")
    claim_new(root, (), lambda name: name == "test.key")
    assert names_hidden(root) == {".env"}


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
