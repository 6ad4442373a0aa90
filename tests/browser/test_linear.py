"""The Linear view, and what the thread shows of Linear."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.fake_linear.site import LOST_ANSWER, rate_limit
from tests.support.model_server import Reply
from tests.support.waiting import until

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def workspace(linear_site):
    workspace = linear_site.new_workspace()
    workspace.add_issue("Mend the total", description="It is off by two.")
    return workspace


@pytest.fixture
def project(embedded, workspace):
    """Connected, with no thread yet."""
    project = embedded.new_project()
    project.call("cto.setLinearToken", {"token": workspace.key})
    return project


def issue_of(visitor):
    return visitor.page.get_by_role("region", name="Issue", exact=True)


def search(visitor, words):
    visitor.page.get_by_role("searchbox").fill(words)
    visitor.page.get_by_role("searchbox").press("Enter")
    return visitor.group("Results").get_by_role("link")


def record_commands(visitor, name):
    """The arguments of each such command that the page sends from now on."""
    sent = []
    visitor.page.on("request", lambda each: each.url.endswith(name) and sent.append(each.post_data_json["args"]))
    return sent


def test_an_owner_connects_by_oauth_searches_starts_work_and_sees_the_status(new_visitor, cto, model, workspace):
    workspace.add_issue("Paint the shed")
    model.on("Linear issue ENG-1", Reply("Looking around", hold=model.hold()))
    visitor = new_visitor().open(cto, view="linear")
    visitor.button("Connect Linear").click()
    visitor.settings.get_by_label("Client id").fill(workspace.organization["id"])
    visitor.button("Save client").click()
    expect(visitor.settings).to_contain_text(f"{cto.product.url}/oauth/callback")
    expect(callback := visitor.settings.get_by_label("Callback", exact=True)).to_have_value("loopback")
    callback.select_option("server")
    with visitor.page.context.expect_page() as consent:
        visitor.button("Connect with OAuth").click()
    expect(visitor.settings).to_contain_text(re.compile("Connected to Bike shop as Key holder, by OAuth.*Signed in"))
    consent.value.close()
    visitor.settings.get_by_label("Live status").check()
    until(lambda: cto.call("cto.getLinearSettings")["liveStatus"], "it is saved")
    visitor.button("Close").click()

    expect(visitor.group("Recent").get_by_role("link")).to_contain_text(["Paint the shed", "Mend the total"])
    expect(found := search(visitor, "total")).to_contain_text(["Mend the total"])
    found.click()
    expect(issue := issue_of(visitor)).to_contain_text(re.compile("Next.*Nobody.*It is off by two"))
    visitor.button("Start work").click()
    visitor.page.get_by_label("Instructions").fill("Keep it small.")
    visitor.button("Start").click()
    expect(visitor.turn("Keep it small.")).to_contain_text("Looking around")
    expect(visitor.turn("Keep it small.").locator(".bubble pre")).to_contain_text('"title": "Mend the total"')
    visitor.turn("Keep it small.").get_by_role("link", name="ENG-1 Mend the total").click()
    expect(issue).to_contain_text(re.compile("Doing.*Key holder.*Working.*Work on this has begun", re.DOTALL))
    expect(visitor.group("Assigned")).to_contain_text("Mend the total")

    visitor.button("Start work").click()
    visitor.button("Start").click()
    expect(again := visitor.page.get_by_label("Start another lane")).to_be_focused()
    assert cto.call("work.list")["total"] == 1
    again.check()
    visitor.button("Start").click()
    expect(visitor.roster.get_by_role("link")).to_have_count(2)

    visitor.page.goto(
        next(card["url"] for card in list(workspace.attachments.values()) if card["title"].endswith("lane"))
    )
    expect(visitor.page.get_by_role("tab", name="Proof")).to_have_attribute("aria-selected", "true")
    expect(visitor.open_tab("Chat")).to_contain_text("Keep it small.")


def test_an_issues_sub_issues_become_a_plan_in_the_thread(new_visitor, cto, workspace):
    cto.call("cto.setLinearToken", {"token": workspace.key})
    parent = workspace.add_issue("Gift cards")
    table = workspace.add_issue("Table", parent=parent)
    workspace.add_issue("Form", parent=parent, inverseRelations={"nodes": [{"type": "blocks", "issue": table}]})
    visitor = new_visitor("phone").open(cto, view="linear", issue="ENG-2")
    visitor.tolerate("400 (Bad Request)")
    visitor.button("Plan…").click()
    dialog = visitor.page.get_by_role("dialog", name="Plan ENG-2")
    dialog.get_by_label("Check command").fill("true")
    visitor.button("Propose the plan").click()
    expect(dialog).to_contain_text("Give “Budget in dollars”, “Budget in tokens” or both.")
    visitor.expect_fit()
    dialog.get_by_label("Budget in tokens").fill("1000000")
    visitor.button("Propose the plan").click()
    tasks = visitor.group("Plan draft").get_by_role("listitem")
    expect(tasks).to_contain_text(["Table", re.compile("Form.*After .*Table")])
    expect(dialog).to_be_hidden()


def test_an_issue_is_changed_on_a_phone_and_a_retried_comment_is_posted_once(new_visitor, project, workspace):
    (stored,) = workspace.issues
    visitor = new_visitor("phone").open(project, view="linear")
    expect(visitor.group("Assigned")).to_contain_text("Key holder has no open issue")
    visitor.expect_fit()
    visitor.link("Mend the total").click()
    issue = issue_of(visitor)
    for control, choice in (("Change state", "Second look"), ("Change assignee", "Teammate"), ("Add label", "Bug")):
        issue.get_by_role("button", name=control).click()
        visitor.button(choice).click()
        expect(issue.locator("dl")).to_contain_text(choice)
    assert (stored["state"]["name"], stored["assignee"]["name"]) == ("Second look", "Teammate")
    visitor.expect_fit()
    visitor.button("Remove the label Bug").click()
    expect(issue).not_to_contain_text("Bug")
    assert stored["labels"]["nodes"] == []

    visitor.tolerate("status of 4", "status of 5")
    workspace.failures += [("CreateComment", LOST_ANSWER), *[("CreateComment", rate_limit(0))] * 2]
    workspace.failures.append(("Comment", (200, {"errors": [{"message": "Not now"}]}, {})))
    (comment := issue.get_by_label("Add a comment")).fill("It is the tax.")
    visitor.button("Comment").click()
    expect(issue).to_contain_text("Linear gave no answer")
    visitor.page.reload()
    expect(comment).to_have_value("It is the tax.")
    visitor.button("Comment").click()
    expect(comment).to_have_value("")
    expect(visitor.group("Comments")).to_contain_text("It is the tax.")
    assert workspace.said == ["It is the tax."]


def test_a_search_is_filtered_and_paged_and_a_late_answer_or_a_limit_is_no_result(new_visitor, project, workspace):
    for number in range(30):
        workspace.add_issue(f"Oil chain {number}", team="OPS", priority=number % 2)
    visitor = new_visitor().open(project, view="linear")
    held = []
    visitor.page.route("**/cto.searchLinearIssues", lambda route: held.append(route), times=1)
    with visitor.page.expect_request("**/cto.searchLinearIssues"):
        search(visitor, "total")
    expect(found := search(visitor, "chain")).to_have_count(25)
    with visitor.page.expect_event("requestfinished", lambda request: request == held[0].request):
        held[0].continue_()
    visitor.button("Show more").click()
    expect(found).to_have_count(30)
    expect(found.nth(25)).to_be_focused()
    visitor.page.get_by_text("Filters", exact=True).click()
    visitor.page.get_by_label("Team").select_option("Operations")
    visitor.page.get_by_label("Priority").select_option("No priority")
    expect(found).to_have_count(15)
    workspace.add_issue("Oil chain again", team="OPS")
    visitor.button("Refresh").click()
    expect(found).to_have_count(16)

    visitor.tolerate("status of 429")
    workspace.failures.append(("Search", rate_limit(600, "endpoint-requests")))
    search(visitor, "oil")
    expect(visitor.page.get_by_role("alert")).to_contain_text("rate limited by Linear. Try again in 10 min")
    expect(visitor.group("Results")).to_be_hidden()


def test_a_viewer_only_reads_and_follows_changes_and_markup_stays_text(new_visitor, project, workspace):
    text = f"{MARKUP} [Here](javascript:alert(1)), or [there](https://example.com/a)."
    stored = workspace.add_issue(MARKUP, description=text, url="javascript:alert(1)")
    workspace.add_comment(stored, MARKUP)
    project.add_user("onlooker", "viewer")
    viewer = new_visitor().open(project, "onlooker", view="linear", issue="ENG-2")
    expect((issue := issue_of(viewer)).get_by_role("heading", level=2)).to_have_text(MARKUP)
    expect(viewer.group("Description")).to_have_text(f"{MARKUP} [Here](javascript:alert(1)), or there.")
    expect(viewer.group("Comments")).to_contain_text(MARKUP)
    expect(issue.get_by_role("link")).to_have_attribute("href", "https://example.com/a")
    expect(viewer.page.locator("img[src=x], .work-detail :is(button, textarea)")).to_have_count(0)
    project.call("cto.updateLinearIssueState", {"issueId": "ENG-2", "state": "Shipped"})
    expect(issue).to_contain_text("Shipped")
    expect(viewer.group("Recent")).to_contain_text("Shipped")

    viewer.button("Settings").click()
    expect(viewer.settings.get_by_label("Standing yes")).to_be_disabled()
    expect(viewer.settings.get_by_role("button")).to_have_text(["", "Check again"])
    viewer.tolerate("status of 400")  # the open issue may be read once more
    project.call("cto.clearLinearToken")
    expect(viewer.page.get_by_text("Ask one of this project’s owners")).to_be_visible()


def test_the_ctos_writes_are_held_as_drafts_and_keys_in_the_thread_become_links(visitor, cto, model, workspace):
    resolved = record_commands(visitor, "cto.resolveLinearIssues")
    with visitor.page.expect_response("**/cto.getLinearConnectionStatus"):
        visitor.say("What of ENG-7?")
    expect(visitor.open_settings("Setup")).to_contain_text("Not connected")
    visitor.link("Linear settings").click()
    visitor.settings.get_by_label("API key").fill(workspace.key)
    assert resolved == []
    visitor.button("Connect with this key").click()
    expect(visitor.settings).to_contain_text("by an API key")
    visitor.button("Close").click()
    visitor.link("Thread").click()

    calls = [
        ("commentOnLinearIssue", {"issueId": "ENG-1", "body": MARKUP}),
        ("updateLinearIssueState", {"issueId": "ENG-1", "state": "Doing"}),
    ]
    model.on("Take up", Reply(calls=calls), Reply("**ENG-1** is drafted, as `ENG-1` and [ENG-1](https://example.com)."))
    visitor.say("Take up ENG-1, not UTF-8 or `ENG-1` or https://example.com/ENG-1")
    links = visitor.turn("Take up").locator(".issue-link")
    expect(links).to_have_text(["ENG-1 Mend the total Next"] * 2)
    expect(links.first).to_have_attribute("href", f"/linear?project={cto.project_id}&issue=ENG-1")
    asked = sorted(key for args in resolved for key in args["identifiers"])
    assert [key for key in asked if key != "ENG-1"] == ["ENG-7", "UTF-8"]  # a link is read again after each change

    change, comment = visitor.group("Linear change draft"), visitor.group("Linear comment draft")
    expect(change).to_contain_text(re.compile("ENG-1.*Move to.*Doing"))
    expect(comment).to_contain_text(MARKUP)
    comment.get_by_role("button", name="Edit").click()
    comment.get_by_label("Comment").fill("We are on it.")
    visitor.button("Save draft").click()
    expect(comment).to_contain_text("edited by owner")
    assert (workspace.said, workspace.issues[0]["state"]["name"]) == ([], "Next")
    comment.get_by_role("button", name="Approve").click()
    until(lambda: workspace.said == ["We are on it."], "it is posted")
    change.get_by_role("button", name="Deny").click()
    expect(change).to_be_hidden()
    cto.call("cto.updateLinearIssueState", {"issueId": "ENG-1", "state": "Shipped"})
    expect(links).to_have_text(["ENG-1 Mend the total Shipped"] * 2)
