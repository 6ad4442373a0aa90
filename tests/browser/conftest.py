import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.person import Person
from tests.browser.visitor import FLAGS, SCREENS, Visitor
from tests.conftest import products, shared
from tests.support.services import find_program

QUICK = {"reduced_motion": "reduce", "service_workers": "block"}
expect.set_options(timeout=20_000)


@pytest.fixture(scope="package")
def embedded(request, tmp_path_factory, model_server, third_parties):
    """A server of their own, since the page shows what other tests leave waiting in the owner's projects."""
    with products(request, tmp_path_factory, model_server) as make:
        yield from shared(make("embedded", **third_parties))


@pytest.fixture(scope="package")
def browser():
    """Not for the whole session: while Playwright runs, its event loop makes the ORM refuse to work in this thread."""
    # The whole browser builds its toolbars for each visitor, at a cost greater than the page's.
    program = shutil.which("chromium-headless-shell") or find_program("chromium", "apt-get install chromium")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program, args=FLAGS)
        yield chromium
        chromium.close()


@pytest.fixture
def new_visitor(browser):
    """Makes a browser that is not signed in. Any error in its console fails the test."""
    visitors = []

    def make(screen="desktop", **options):
        visitors.append(Visitor(browser.new_context(**QUICK | SCREENS[screen] | options)))
        return visitors[-1]

    yield make
    problems = [problem for visitor in visitors for problem in visitor.problems]
    for visitor in visitors:
        visitor.page.context.close()
    assert not problems


@pytest.fixture
def cto(embedded, model):
    """A project whose thread has had its opening turn. The page is the same in both modes, so one will do."""
    yield (cto := embedded.new_project().open())
    # What still waits would be counted in later tests' titles.
    for draft in cto.call("walls.listRequests", {"ended": 0})["requests"]:
        no = {"id": draft["id"], "payloadHash": draft["payloadHash"], "decision": "deny"}
        embedded.post("walls.decide", no, projectId=cto.project_id)
    cto.call(
        "orchestration.dismissAlerts", {"ids": [each["id"] for each in cto.call("orchestration.getStatus")["alerts"]]}
    )
    cto.call("chat.interrupt")


@pytest.fixture
def visitor(new_visitor, cto):
    """The owner, with the thread on screen."""
    return new_visitor().open_thread(cto)


@pytest.fixture
def person(embedded, new_visitor, model):
    return Person(embedded, new_visitor)
