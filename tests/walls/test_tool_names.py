import pytest

from adeproj.walls.judge.tool_names import read_tool

NAMES = {
    "reads": "mcp__blog__get_post mcp__host__list_deployments mcp__mail__searchEmails blog_get-post "
    "mcp__deploy__get_status email_list_messages mcp__tracker__comment_list mcp__pay__retrieve_refund "
    "mcp__chat__slack_get_channel_history mcp__forge__get_merge_request mcp__forge__issue_read "
    "mcp__forge__get_workflow_run mcp__host__getDeploymentLogs",
    "unknown": "mcp__tracker__create_issue mcp__stock__frobnicate mcp__mail__create_draft mcp__db__get_or_create "
    "index_rebuild_all mcp__list__adjust mcp__browser__click mcp__mail__mark_as_read mcp__tracker__update_list",
    "send": "mcp__mail__sendEmail chat_post-message mcp__tracker__create_comment mcp__team__invite_user "
    "mcp__chat__reply_to_thread mcp__mail__send_draft mcp__forge__add_issue_comment search_send_report",
    "publish": "mcp__blog__publish_post mcp__forge__create_release mcp__forge__push_files",
    "deploy": "mcp__host__deploy host_createDeployment mcp__forge__merge_pull_request mcp__forge__run_workflow",
    "pay": "mcp__pay__create_refund mcp__bank__transferFunds shop_place_order",
    "drop-data": "mcp__mail__search_and_delete mcp__db__dropTable mcp__blog__post_delete mcp__mail__delete_list "
    "mcp__mail__find_delete_duplicates mcp__db__drop_list",
    "credentials": "mcp__vault__rotate_secret mcp__cloud__createAPIKey",
}


def outcome(name, args):
    reading = read_tool(name, args)
    return reading if isinstance(reading, str) else reading.rule


@pytest.mark.parametrize("expected", NAMES)
def test_it_reads_names(expected):
    names = NAMES[expected].split()
    assert {name: outcome(name, {}) for name in names} == dict.fromkeys(names, expected)


@pytest.mark.parametrize(
    ("name", "args", "expected"),
    [
        ("mcp__db__query", {"sql": "SELECT 'drop table a'"}, "reads"),
        ("mcp__db__query", {"sql": "select 1; DROP TABLE a"}, "drop-data"),
        ("mcp__db__query", {"query": "UPDATE a SET b = 1 WHERE c = 2"}, "unknown"),
        ("mcp__db__batch", {"statements": ["select 1", "delete from a"]}, "drop-data"),
        ("mcp__docs__search", {"query": "delete from a list"}, "reads"),
        ("mcp__web__fetch", {"method": "GET"}, "reads"),
        ("mcp__web__fetch", {"method": "POST"}, "send"),
        ("mcp__web__fetch", {"httpMethod": "put"}, "send"),
        ("mcp__mail__manage", {"action": "delete"}, "drop-data"),
        ("mcp__mail__manage", {"action": "list"}, "unknown"),
        ("mcp__mail__send", {"action": "list"}, "send"),
        ("mcp__notes__get", {"title": "delete", "action": None}, "reads"),
    ],
)
def test_arguments_can_only_make_it_stricter(name, args, expected):
    assert outcome(name, args) == expected
