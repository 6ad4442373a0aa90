import re

import pytest
from playwright.sync_api import expect

from tests.support.model_server import Reply
from tests.support.repos import git
from tests.support.work import TEST, Worker, add_red_test, commits, put_on_github, runs


@pytest.fixture
def cto(embedded, model):
    project = embedded.new_project()
    add_red_test(project.root)
    return project.open()


def test_the_page_shows_feedback_the_merge_queue_and_what_a_push_would_drop(new_visitor, cto, model, github):
    repository = put_on_github(cto, github)
    repository.collaborators["ann"] = "write"
    repository.queue_method = "squash"
    cto.call("work.updateSettings", {"testCommand": TEST})
    model.on("] Mend the total", runs(commits(42)), Reply("Done"))
    model.on("> Is it <b>right</b>?", Reply("It is."))
    worker = Worker.spawn(cto, "Mend the total", title="Total")
    worker.verdict()
    repository.comment(1, "ann", "Is it <b>right</b>?")
    cto.call("prs.getStatus", {"number": 1})
    visitor = new_visitor()
    visitor.open(cto, view="work").roster.get_by_text("Total").click()
    report = visitor.page.locator(".system-message .report")
    report.get_by_text("Pull request #1 has 1 new comment. Round 1 of 3.", exact=True).click()
    expect(report).to_contain_text(re.compile("From GitHub, passed on.*> Is it <b>right</b>", re.DOTALL))

    repository.enqueue(1, None)
    cto.call("prs.getStatus", {"number": 1})
    expect(visitor.open_tab("Pull request")).to_contain_text("In GitHub’s merge queue")

    branch = repository.pull(1)["head"]["ref"]
    added = git(repository.folder, "commit-tree", "-p", branch, "-m", "Their work", "main^{tree}")
    git(repository.folder, "update-ref", f"refs/heads/{branch}", added)
    git(worker.folder, "commit", "-q", "--amend", "-m", "Reworded")
    visitor.button("Push the latest commit").click()
    shown = f"Sends1 commit:.*Reworded.*Drops1 commit:.{added[:10]} Their work \\(test\\)"
    expect(visitor.group("Force-push draft")).to_contain_text(re.compile(shown, re.DOTALL))
