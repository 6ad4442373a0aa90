import pytest
from graphql import GraphQLError

from tests.support.fake_linear.site import failure, rate_limit


def found(desk, **args):
    return [issue["identifier"] for issue in desk.call("cto.searchLinearIssues", args)["issues"]]


def test_each_filter_narrows_a_list_and_a_search(desk, workspace):
    me, mate = workspace.users
    workspace.add_issue("Mend the bell", state="Doing", assignee=me, priority=1, project=workspace.projects[0])
    workspace.add_issue("Mend the van", team="OPS", assignee=mate, priority=2)
    workspace.add_issue("Mend the old site", archivedAt=workspace.now())
    cases = [
        ({}, ["OPS-1", "ENG-2", "ENG-1"]),
        ({"includeArchived": True}, ["ENG-3", "OPS-1", "ENG-2", "ENG-1"]),
        ({"teamKey": "ops"}, ["OPS-1"]),
        ({"projectSlug": "checkout-1"}, ["ENG-2"]),
        ({"projectId": workspace.projects[0]["id"]}, ["ENG-2"]),
        ({"stateTypes": ["started", "completed"]}, ["ENG-2"]),
        ({"assigneeId": "me"}, ["ENG-2"]),
        ({"assigneeId": mate["id"]}, ["OPS-1"]),
        ({"assigneeId": "none"}, ["ENG-1"]),
        ({"priority": 0}, ["ENG-1"]),
    ]
    for args, expected in cases:
        assert found(desk, **args) == found(desk, **args, query="mend") == expected, args
    assert (found(desk, query="van"), found(desk, query="eng-2"), found(desk, query='" } {')) == (
        ["OPS-1"],
        ["ENG-2"],
        [],
    )


def test_600_issues_come_whole_in_one_answer_or_page_by_page(desk, workspace):
    for number in range(599):
        workspace.add_issue(f"Bell {number}")
    whole, paged, more = found(desk, first=1000), [], {"hasNextPage": True, "endCursor": None}
    while more["hasNextPage"]:
        page = desk.call("cto.searchLinearIssues", first=170, after=more["endCursor"])
        paged, more = paged + [issue["identifier"] for issue in page["issues"]], page["pageInfo"]
    assert whole == paged == [f"ENG-{number}" for number in range(600, 0, -1)]


def test_an_issue_comes_with_all_its_comments_by_its_id_its_key_or_its_address(desk, workspace):
    (issue,) = workspace.issues
    for number in range(120):
        workspace.add_comment(issue, f"Note {number}")
    workspace.add_comment(issue, "Built\x00", user=None, botActor={"name": "CI"})
    expected = {
        "identifier": "ENG-1",
        "stateName": "Next",
        "stateType": "unstarted",
        "teamKey": "ENG",
        "assigneeId": None,
    }
    for wanted in (issue["id"], "eng-1", issue["url"]):
        assert desk.call("cto.getLinearIssue", issueId=wanted)["issue"].items() >= expected.items()
    assert found(desk, query=issue["url"]) == ["ENG-1"]
    first, *_, last = comments = desk.call("cto.getLinearIssueComments", issueId="ENG-1")["comments"]
    assert (len(comments), first["body"], first["userDisplayName"], last["userName"]) == (121, "Note 0", "holder", "CI")
    assert "has no issue 'ENG-9'" in desk.refusal("cto.getLinearIssue", issueId="ENG-9")


def test_the_quick_view_and_the_pickers(desk, workspace):
    workspace.add_issue("Mine", assignee=workspace.viewer)
    workspace.add_issue("Mine, and done", assignee=workspace.viewer, state="Shipped")
    view, picker = desk.call("cto.getLinearQuickView"), desk.call("cto.getLinearIssuePickerData")
    assert ([each["title"] for each in view["assignedIssues"]], len(view["recentIssues"])) == (["Mine"], 3)
    assert (view["organization"]["name"], view["viewer"]["name"], len(view["teams"])) == ("Bike shop", "Key holder", 2)
    assert view["projects"] == picker["projects"] == desk.call("cto.getLinearProjects")["projects"] != []
    assert picker["users"] == desk.call("cto.getLinearUsers")["users"] != []
    assert [state["name"] for state in picker["states"]][:4] == ["Someday", "Next", "Doing", "Second look"]
    assert [label["name"] for label in desk.call("cto.getLinearLabels")["labels"]] == ["Bug", "Night shift"]


def test_an_empty_workspace_is_no_error(desk, workspace):
    for items in (workspace.issues, workspace.projects, workspace.teams, workspace.states, workspace.labels):
        items.clear()
    view = desk.call("cto.getLinearQuickView")
    assert (view["connection"]["connected"], view["recentIssues"], view["teams"]) == (True, [], [])
    assert desk.call("cto.searchLinearIssues", query="ENG-1")["pageInfo"] == {"hasNextPage": False, "endCursor": None}


def test_keys_in_a_text_are_looked_up_together_and_what_only_looks_like_one_costs_nothing(desk, workspace):
    workspace.add_issue("Bells")
    keys = ["ENG-1", "ENG-2", "ENG-77", "UTF-8", "SHA-256"]
    assert [each["title"] for each in desk.call("cto.resolveLinearIssues", identifiers=keys)["issues"]] == [
        "Bells",
        "Mend the total",
    ]
    assert workspace.operations.count("Issues") == 1


def test_a_read_is_cached_until_a_write_or_a_change_is_seen(desk, workspace):
    (issue,), waiting = workspace.issues, {"stateTypes": ["unstarted"]}
    assert found(desk, **waiting) == found(desk, **waiting) == ["ENG-1"]
    assert workspace.operations.count("Issues") == 1
    workspace.change(issue, state=workspace.states[0])
    assert found(desk, **waiting) == ["ENG-1"]
    desk.call("cto.getLinearIssue", issueId="ENG-1")
    assert found(desk, **waiting) == []
    desk.call("cto.updateLinearIssueState", issueId="ENG-1", state="Next")
    assert found(desk, **waiting) == ["ENG-1"]
    workspace.add_issue("Bells")
    assert found(desk, **waiting, refresh=True) == ["ENG-2", "ENG-1"]


def test_data_with_errors_beside_it_is_given_with_a_warning_and_not_cached(desk, workspace):
    def forbidden(info):
        raise GraphQLError("The project is private", extensions={"type": "forbidden"})

    workspace.issues[0]["project"] = forbidden
    page = desk.call("cto.searchLinearIssues")
    assert (page["issues"][0]["title"], page["warnings"]) == ("Mend the total", ["The project is private"])
    workspace.issues[0]["project"] = workspace.projects[0]
    assert desk.call("cto.searchLinearIssues")["issues"][0]["projectName"] == "Checkout"


def test_case_19_a_rate_limit_is_waited_out_or_named_and_is_never_an_empty_answer(desk, workspace):
    workspace.failures += [("Issues", rate_limit(0.2))]
    assert (found(desk), workspace.operations.count("Issues")) == (["ENG-1"], 2)
    workspace.failures += [("Teams", rate_limit(0))] * 3
    assert "rate limited" in desk.refusal("cto.resolveLinearIssues", identifiers=["ENG-1"])
    assert len(desk.call("cto.resolveLinearIssues", identifiers=["ENG-1"])["issues"]) == 1

    workspace.failures += [("Projects", rate_limit(600))]
    assert "rate limited by Linear. Try again in 10 min" in desk.refusal("cto.getLinearProjects")
    asked, status = len(workspace.operations), desk.call("cto.getLinearConnectionStatus", refresh=True)
    assert (status["connected"], "rate limited" in status["message"], len(workspace.operations)) == (True, True, asked)


@pytest.mark.parametrize("limit", [rate_limit(10**6, "endpoint-requests"), failure(429, "X", **{"retry-after": "60"})])
def test_a_limit_on_searches_alone_leaves_the_other_reads(desk, workspace, limit):
    workspace.failures += [("Search", limit)]
    assert all("rate limited" in desk.refusal("cto.searchLinearIssues", query=words) for words in ("a", "b"))
    assert workspace.operations.count("Search") == 1
    assert (desk.call("cto.getLinearConnectionStatus", refresh=True)["message"] is None) == (limit[0] == 400)


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ((502, {}, {}), "failed with HTTP 502"),
        ((200, "<html>", {}), "no clear answer"),
        ((200, {"data": {"page": 7}}, {}), "no clear answer"),
    ],
)
def test_retries_are_bounded(desk, workspace, reply, said):
    workspace.failures += [("Issues", reply)] * 3
    assert said in desk.refusal("cto.searchLinearIssues")
    assert workspace.operations.count("Issues") <= 3
    workspace.failures.clear()
    assert found(desk) == ["ENG-1"]
