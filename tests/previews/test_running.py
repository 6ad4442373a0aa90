"""A preview's life, with a real sandbox and its job in a thread of this process."""

import threading
from datetime import timedelta
from pathlib import Path

import psutil
import pytest
from django.db import connection
from django.utils import timezone

from adeproj.accounts.models import Device, User
from adeproj.accounts.roles import Role
from adeproj.commands.dispatch import dispatch
from adeproj.core.background import jobs, loop
from adeproj.core.errors import Forbidden
from adeproj.environments import provisions
from adeproj.environments.schema import Settings
from adeproj.projects.access import admit
from adeproj.projects.lanes import folders, made_files
from adeproj.projects.lanes import services as lanes
from adeproj.projects.models import Lane, Membership
from cto.delegation.models import WorkSettings
from cto.previews import endings, grants, process, running, services
from cto.previews.models import Preview
from sync.previews.admission import Visit
from tests.support.previews import FROM_OWN_PAGE
from tests.support.repos import commit_files, git
from tests.support.waiting import all_gone, until

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("sandbox_works")]
SERVE = "python3 -S -m http.server $PORT"


class Desk:
    """One lane's preview, as the project's owner handles it."""

    def __init__(self, project, owner):
        self.project = project
        self.owner = owner
        self.lane = lanes.create(project, "Checkout")
        self.row = Preview.objects.filter(pk=self.lane.pk)
        self._job = None

    def call(self, action, user=None, **args):
        reply = dispatch(user or self.owner, action, {"args": args, "projectId": str(self.project.pk)}).body
        return reply["result"] if reply["ok"] else reply["error"]["message"]

    def do(self, action, lane=None, user=None):
        return self.call(f"previews.{action}", user, laneId=str((lane or self.lane).pk))

    def run(self, command=SERVE, user=None):
        """Start the preview, and return its state once it is no longer starting."""
        self.call("previews.setCommand", runCommand=command)
        assert self.do("start", user=user)["status"] == "starting"
        self._job = threading.Thread(target=self.work)
        self._job.start()
        return self.settled()

    def work(self):
        jobs.run(Preview, self.lane.pk, running.advance)
        connection.close()

    def settled(self):
        until(lambda: self.row.get().status != "starting", "it has started or failed")
        return self.do("get")

    def ending(self):
        """Wait for the job to end, and return the status and the reason."""
        if self._job:
            self._job.join(45)
            assert not self._job.is_alive()
        return self.row.values_list("status", "reason").first()

    def processes(self):
        found = [each for each in psutil.Process().children(recursive=True) if "http.server" in each.cmdline()]
        assert found
        return found


@pytest.fixture
def desk(project, owner, monkeypatch):
    monkeypatch.setattr(running, "WATCH_SECONDS", 0.05)
    desk = Desk(project, owner)
    yield desk
    desk.row.update(status="stopped")
    desk.ending()


def test_what_keeps_a_preview_from_starting_is_named(desk, settings, monkeypatch):
    assert "has no run command" in desk.do("start")
    desk.call("previews.setCommand", runCommand=SERVE)
    assert "own folder has no preview" in desk.do("start", lanes.find(desk.project, None))
    settings.PUBLIC_URL = "https://ade.example.com"
    assert "ADE_PREVIEW_URL" in desk.do("start")
    assert desk.do("get")["obstacle"] == desk.do("start")
    monkeypatch.setattr(services, "sandbox_problem", lambda: "bubblewrap is not installed.")
    assert "need the sandbox" in desk.do("start")
    assert not desk.row.exists()


def test_only_so_many_run_at_once(desk, settings):
    settings.MOST_PREVIEWS = 1
    desk.call("previews.setCommand", runCommand=SERVE)
    other = lanes.create(desk.project, "Search")
    desk.do("start")
    assert desk.do("start", other) == "This server runs at most 1 preview at once. Stop the one in Checkout."
    assert desk.do("restart")["status"] == "starting"
    desk.do("stop")
    assert desk.do("start", other)["status"] == "starting"


def let_in(desk, client):
    """Return a visit to a running preview, by a browser that enforces no allowlist."""
    client.force_login(desk.owner, "django.contrib.auth.backends.ModelBackend")
    browser = Device.objects.create(user=desk.owner, session_key=client.session.session_key)
    preview = Preview.objects.create(lane=desk.lane, started_by=desk.owner, status="running")
    ticket = grants.issue_ticket(preview, browser, has_allowlist=False)
    return Visit(preview.name, [grants.redeem_ticket(preview.name, ticket)])


def hand_over_a_secret(desk, *, is_kept):
    desk.call("work.setSecret", name="SHOP_KEY", value="swordfish-42" if is_kept else None)


def hand_over_a_file(desk, *, is_kept):
    owner = admit(desk.owner, desk.project.pk, Role.OWNER)
    provisions.save(owner, Settings(copied_files=[".env"] if is_kept else []))


@pytest.mark.parametrize("hand_over", [hand_over_a_secret, hand_over_a_file])
def test_a_lane_that_has_had_secrets_is_shown_only_in_a_browser_that_holds_its_pages(desk, client, hand_over):
    def opens(allowlist):
        reply = client.get(desk.do("get")["openPath"], {"allowlist": allowlist}, headers=FROM_OWN_PAGE)
        return reply.status_code == 302

    visit = let_in(desk, client)
    hand_over(desk, is_kept=False)
    loop.wait_for(visit.check())
    assert opens("no") and not opens("")
    for is_kept in (True, False):
        hand_over(desk, is_kept=is_kept)
        with pytest.raises(Forbidden, match="may hold secrets"):
            loop.wait_for(visit.check())
        assert not opens("no")
    assert opens("yes")


def test_an_app_runs_confined_with_credentials_masked_and_fails_when_it_exits(desk, settings):
    key = f"K=ghp_{'swordfish' * 4}"
    state = desk.run(f"{key}; echo key=${{#K}}:$K; cat {settings.ADE_HOME}/*; touch ../../../planted; exit 3")
    assert (state["status"], state["reason"]) == ("failed", "The run command exited with status 3.")
    assert "key=40:" in state["log"] and "swordfish" not in state["log"]
    assert settings.SECRET_KEY not in state["log"] and not Path(desk.project.root, "planted").exists()


def test_an_app_that_never_answers_is_ended(desk, monkeypatch):
    monkeypatch.setattr(process, "START_SECONDS", 0.5)
    state = desk.run("python3 -S -m http.server 8000")
    assert state["status"] == "failed" and "at the port in $PORT" in state["reason"]


def test_the_setup_runs_once_and_a_restart_takes_a_new_process(desk):
    WorkSettings.objects.create(project=desk.project, setup_command="mkdir -p .venv; echo installed >> .venv/log")
    assert desk.run(f"{SERVE} --bind ::1")["status"] == "running"  # as Node takes `localhost`
    first = desk.processes()
    assert desk.do("start")["status"] == "running"
    assert desk.do("restart")["status"] == "starting"
    assert desk.settled()["status"] == "running" and all_gone(first)
    assert (desk.lane.folder / ".venv/log").read_text() == "installed\n"
    assert git(desk.lane.folder, "status", "--porcelain") == ""
    assert made_files.others_in(desk.lane.folder) == []
    second = desk.processes()
    desk.do("stop")
    assert desk.ending() == ("stopped", "owner stopped it.") and all_gone(second)


def test_a_failed_setup_starts_no_app(desk):
    WorkSettings.objects.create(project=desk.project, setup_command="echo no such package; exit 2")
    state = desk.run()
    assert (state["status"], state["reason"]) == ("failed", "The setup command exited with status 2.")
    assert state["log"].endswith("no such package\n")


def clear_away(desk):
    commit = commit_files(desk.lane.folder, {".gitignore": "node_modules\n"})
    (cache := desk.lane.folder / "node_modules/.vite/deps").mkdir(parents=True)
    (cache / "react.js").write_text("// bundled by the development server")
    desk.lane.landed_commit = commit
    git(desk.project.root, "merge", "--ff-only", commit)
    folders.clear_away(desk.lane, lambda lane: False)
    assert not desk.lane.folder.exists()


def long_ago():
    return timezone.now() - timedelta(hours=13)


ENDINGS = {
    "Nobody had used it for 15 minutes.": lambda desk: desk.row.update(used_at=long_ago()),
    "It had run for 12 hours.": lambda desk: desk.row.update(started_at=long_ago()),
    "Its lane was deleted.": lambda desk: lanes.remove(desk.lane),
    "Its lane has landed.": lambda desk: Lane.objects.update(landed_at=timezone.now()),
    "Its lane's folder is gone.": clear_away,
    "ada, who started it, is no longer a member.": lambda desk: Membership.objects.update(role="viewer"),
}


@pytest.mark.parametrize("reason", ENDINGS)
def test_a_preview_stops_by_itself(desk, reason, settings):
    ada = User.objects.create(username="ada")
    Membership.objects.create(project=desk.project, user=ada, role="member")
    assert desk.run(user=ada)["status"] == "running"
    processes = desk.processes()
    ENDINGS[reason](desk)
    assert desk.ending() == ("stopped", reason) and all_gone(processes)
    jobs.run(Preview, desk.lane.pk, running.advance)
    assert (settings.ADE_HOME / "previews" / str(desk.lane.pk)).exists() == desk.lane.folder.exists()


def test_what_a_browser_sends_counts_as_use_and_a_silent_socket_does_not(desk, client):
    visit = let_in(desk, client)
    for is_idle_afterwards in (False, True):
        desk.row.update(used_at=long_ago())
        loop.wait_for(visit.check())
        assert bool(endings.reason_to_stop(desk.row.get())) == is_idle_afterwards


def test_a_run_whose_process_died_is_not_repeated(desk):
    desk.call("previews.setCommand", runCommand="touch ran")
    desk.do("start")
    desk.row.update(status="running", has_begun=True)  # and its claim has run out
    assert desk.do("get")["status"] == "stopped"
    jobs.run(Preview, desk.lane.pk, running.advance)
    assert desk.ending() == ("stopped", "The server was stopped while it ran.")
    assert not (desk.lane.folder / "ran").exists()
