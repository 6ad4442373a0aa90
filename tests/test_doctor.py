import os
import re
import shutil
from datetime import timedelta
from pathlib import Path
from unittest import mock

import dj_database_url
import pytest
from django.db import connections
from django.db.utils import ConnectionHandler
from django.utils import timezone

from adeproj.chat.models import Heartbeat
from adeproj.cli.upkeep.doctor import examine
from adeproj.cli.upkeep.findings import set_aside_broken_database_url
from tests.support import services
from tests.support.product import free_port, model_env


@pytest.fixture
def env(db, tmp_path):
    """An empty environment and home, since the doctor runs the agent programs that it finds."""
    path = os.pathsep.join([str(Path(shutil.which("git")).parent), os.defpath])
    with mock.patch.dict(os.environ, {"PATH": path, "HOME": str(tmp_path)}, clear=True):
        yield os.environ


def failures(findings):
    return {finding.subject: finding.text for finding in findings if finding.state == "FAIL"}


def database_finding(url):
    usual = connections["default"]
    connections["default"] = ConnectionHandler({"default": dj_database_url.parse(url)})["default"]
    try:
        return next(examine(None))
    finally:
        connections["default"].close()
        connections["default"] = usual


def test_the_command_names_dead_services_without_secrets_and_checks_the_rest(new_product):
    product = new_product(first_start=True, ADE_SANDBOX="off", EMAIL_URL="smpt://me:hunter@127.0.0.1")
    place = f"me:hunter@127.0.0.1:{product.port}"
    product.env |= {"DATABASE_URL": f"postgresql://{place}/ade", "REDIS_URL": f"redis://{place}/0"}
    done = product.run("doctor")
    assert (done.returncode, done.stderr) == (1, "")
    assert not re.search("dummy|hunter", done.stdout)
    lines = {line[6:19].strip(): line for line in done.stdout.splitlines()}
    assert re.match("FAIL.*refused.*correct DATABASE_URL", lines["Database"])
    assert re.match("FAIL.*refused.*correct REDIS_URL", lines["Broker"])
    assert all(lines[subject].startswith("ok") for subject in ("git", "claude", "api"))
    assert re.match("note.*best-effort.*ADE_SANDBOX.*Unset it", lines["Sandbox"])
    assert re.match("FAIL.*EMAIL_URL must be", lines["Email"])
    assert "local/alpha" in lines["Local server"]
    assert "Install it with" in lines["droid"]


@pytest.fixture
def broker(settings):
    with services.redis_server() as settings.REDIS_URL:
        yield


def test_a_working_team_has_no_fault_and_each_missing_part_is_one(broker, env, model, tmp_path):
    Heartbeat.objects.create(worker="one", expires_at=timezone.now() + timedelta(hours=1))
    with mock.patch.dict(env, model_env(model)):
        assert failures(examine(None)) == {}
    Heartbeat.objects.all().delete()
    env["PATH"], env["ADE_LOCAL_CONTEXT_WINDOW"] = str(tmp_path), "large"
    env["ADE_LOCAL_BASE_URL"] = f"http://me:hunter@127.0.0.1:{free_port()}/v1"
    findings = list(examine(None))
    advice = {"Broker": "ade worker", "git": "install git", "Settings": "whole number", "Local server": "Start it"}
    advice["Models"] = "--local-model"
    assert failures(findings).keys() == advice.keys()
    assert all(advice[subject] in text for subject, text in failures(findings).items())
    assert "hunter" not in str(findings)


def test_a_new_database_is_no_fault_and_a_damaged_one_is(env, tmp_path):
    file = tmp_path / "ade.sqlite3"
    new = database_finding(f"sqlite:///{file}")
    assert (new.state, "not migrated yet" in new.text) == ("note", True)
    file.write_text("not a database " * 100)
    assert "Restore it from a backup" in failures([database_finding(f"sqlite:///{file}")])["Database"]


def test_a_password_that_breaks_its_url_is_not_quoted(env, settings):
    # With a slash in the password, the user's name is read as the host, and the password's start as the port.
    port = free_port()
    for password in ("hunter/2", f"{port}/hunter"):
        place = f"127.0.0.1:{password}@127.0.0.1:{port}"
        env["DATABASE_URL"] = f"postgresql://{place}/ade"
        env["REDIS_URL"] = settings.REDIS_URL = f"redis://{place}/0"
        findings = examine(set_aside_broken_database_url() or database_finding(env["DATABASE_URL"]))
        for finding in (next(findings), next(findings)):
            assert (finding.state, "percent-encode" in finding.text) == ("FAIL", True)
            assert not re.search(f"hunter|{port}", finding.text)
