"""Starting the product, and its safe defaults."""

import logging
import re
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from adeproj.client import Connection, Refused
from adeproj.core.logs import BodilessFormatter
from tests.support.model_server import Reply
from tests.support.product import ADE, Cto, free_port, press_on
from tests.support.repos import git, make_repo
from tests.support.services import find_program

CHECKOUT = Path(__file__).parent.parent


def test_the_state_is_its_owners_alone(embedded):
    assert not [path for path in (embedded.home, *embedded.home.iterdir()) if path.stat().st_mode & 0o077]
    assert len((embedded.home / "secret-key").read_text()) >= 50


def test_the_first_thing_that_serve_does_is_to_say_so(new_product, tmp_path):
    (tmp_path / "file").touch()
    done = new_product(ADE_HOME=str(tmp_path / "file")).run("serve")  # it fails as early as loading the settings
    first, error = done.stderr.splitlines()
    assert first == "Starting adeproj…"
    assert "set ADE_HOME" in error


def test_a_foreign_host_name_is_refused_and_errors_show_no_debug_page(embedded):
    assert embedded.http.get("/sign-in", headers={"Host": "example.com"}).status_code == 400
    assert "URLconf" not in embedded.http.get("/nowhere").text


def test_no_message_reaches_the_log(cto, model):
    model.on("zebra", Reply(calls=[("zebra", {"zebra": 1})]), Reply(error=(400, {"error": {"message": "zebra"}})))
    cto.say("The zebra is confidential.", expect="failed")
    cto.product.post("chat.send", {"zebra": "zebra"}, projectId=cto.project_id)
    assert "zebra" not in cto.product.log.read_text()


@pytest.mark.parametrize(("logger", "message", "args"), [("celery", "raised %r", ("zebra",)), ("mcp", "zebra", ())])
def test_no_library_or_exception_can_put_a_message_in_the_log(logger, message, args):
    try:
        raise ValueError(message, args)
    except ValueError:
        record = logging.LogRecord(logger, logging.ERROR, __file__, 1, message, args, sys.exc_info())
    line = BodilessFormatter().format(record)
    assert "zebra" not in line
    assert "ValueError" in line


def test_mistakes_at_the_command_line_say_what_to_do(embedded, new_product, tmp_path):
    fresh, no_database = new_product(), new_product(DATABASE_URL=f"postgresql://ade@127.0.0.1:{free_port()}/ade")
    for product, args, hint in [
        (embedded, ["serve", "--port", str(free_port())], "already running"),
        (fresh, ["serve", "--port", str(embedded.port)], "Choose another --port"),
        (fresh, ["serve", "--port", str(fresh.port), "--project", str(tmp_path)], "`git init` makes one"),
        (fresh, ["worker"], "needs REDIS_URL"),
        (fresh, ["token", "create", "--user", "nobody"], "ade user add"),
        (fresh, ["user", "add", "two words"], "valid username"),
        (no_database, ["token", "create"], "The database can't be opened"),
    ]:
        done = product.run(*args)
        assert (done.returncode, done.stdout) == (1, ""), done.stderr
        assert hint in done.stderr
        assert "Traceback" not in done.stderr


@pytest.mark.online
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_serves_when_installed_outside_the_checkout(new_product, tmp_path, source):
    uv = find_program("uv", "pip install uv")
    copy = tmp_path / "source"
    shutil.copytree(CHECKOUT, copy, ignore=shutil.ignore_patterns(".*", "__pycache__", "dist"))
    git(copy, "init", "-q")
    git(copy, "add", ".")
    git(copy, "commit", "-qm", "Copy")
    requirement = f"git+{copy.as_uri()}"
    if source == "wheel":
        subprocess.run([uv, "build", "-q", "--wheel", "-o", tmp_path / "dist", copy], check=True)
        (requirement,) = (tmp_path / "dist").glob("*.whl")
    locked = [uv, "export", "-q", "--frozen", "--no-dev", "--no-emit-project", "--no-hashes", "-o", "locked.txt"]
    subprocess.run(locked, cwd=copy, check=True)
    subprocess.run([uv, "venv", "-q", "-p", sys.executable, tmp_path / "venv"], check=True)
    install = [uv, "pip", "install", "-q", "-p", tmp_path / "venv", "-c", copy / "locked.txt", requirement]
    subprocess.run(install, check=True)
    shutil.rmtree(copy)

    repo = make_repo(tmp_path / "shop")
    product = new_product(program=tmp_path / "venv/bin/ade", first_start=True).start("--project", str(repo))
    link = re.search(r"http://\S+/sign-in/\S+", product.log.read_text())[0]
    page = product.http.post(link, data=press_on(product.http.get(link).text), follow_redirects=True)
    assert page.url.path == "/cto"
    for html in (page.text, product.http.get("/admin/").text):
        assets = re.findall(r'"(/static/[^"]+)"', html)
        assert assets
        assert {product.http.get(asset).status_code for asset in assets} == {200}
    cto = Cto(product, product.call("projects.list")["projects"][0]["id"], repo).open()
    assert cto.answer(cto.say("Hello.")) == "Understood."


def imports_django(product, *args, **env):
    """Run a subcommand that succeeds, and tell whether it had to set Django up. Also return what it printed."""
    env = product.env | {"PYTHONPROFILEIMPORTTIME": "1", **env}
    done = subprocess.run([ADE, *args], env=env, text=True, capture_output=True, check=True)
    return " django\n" in done.stderr, done.stdout.strip()


def test_a_running_server_does_the_work_of_short_subcommands(product):
    here = ("--project", str(product.new_project().root))
    assert not imports_django(product, "user", "add", "forwarded", *here, "--role", "viewer")[0]
    is_slow, token = imports_django(product, "token", "create", "--user", "forwarded")
    assert not is_slow
    assert len(product.call("projects.list", token=token)["projects"]) == 1
    assert imports_django(product, "chat", "list", *here, "--user", "forwarded") == (False, '{\n  "chats": []\n}')
    refused = product.run("actions", "run", "cto.ensureSession", *here, "--user", "forwarded")
    assert (refused.returncode, "yours is viewer" in refused.stderr) == (1, True)


def test_a_server_on_another_state_is_not_asked(embedded, prepared, tmp_path):
    shutil.copytree(prepared("embedded").home, tmp_path / "other")
    other = {"ADE_HOME": str(tmp_path / "other"), "ADE_RPC_SOCKET": str(embedded.home / "ade.sock")}
    is_slow, token = imports_django(embedded, "token", "create", **other)
    assert (is_slow, embedded.post("projects.list", token=token).status_code) == (True, 401)


def test_a_tokens_connection_cannot_run_subcommands(embedded):
    asked = {"state": "", "operation": "create_token", "args": {"name": None, "purpose": ""}}
    connection = Connection(embedded.home / "ade.sock", embedded.token)
    with closing(connection), pytest.raises(Refused, match="no method"):
        connection.request("cli.run", asked)
