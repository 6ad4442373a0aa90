"""A project's secret is masked on its way to the model, whichever program sends it."""

import json

import pytest

from tests.providers.test_repository_docs import PI, shop
from tests.sandbox.test_runtimes import SHOWN, run_script
from tests.support.model_server import Reply
from tests.support.repos import commit_files

pytestmark = pytest.mark.usefixtures("sandbox_works")
__all__ = ["shop"]

SECRET = 'pay"ment/key-7731'


@pytest.mark.parametrize("selection", SHOWN, ids=lambda selection: selection["provider"])
def test_a_commands_output_reaches_the_vendor_masked(embedded, model, selection):
    project = embedded.new_project()
    project.call("work.setSecret", {"name": "PAY_KEY", "value": SECRET})
    chat = project.new_chat(selection, permissionMode="full-auto")
    run_script(chat, model, 'echo "key=$PAY_KEY size=${#PAY_KEY}"')
    assert f"key=[masked] size={len(SECRET)}" in model.turns("Look around")[-1].text
    assert not [request for request in model.requests if "key-7731" in request.text]


@pytest.mark.slow
@pytest.mark.parametrize("selection", [PI], ids=["pi"])
def test_a_program_whose_requests_cannot_be_read_is_given_none(shop, model, selection):
    shop.call("work.setSecret", {"name": "PAY_KEY", "value": SECRET})
    chat = shop.new_chat(selection, permissionMode="full-auto")
    model.on("Show", Reply(calls=[("bash", {"command": 'echo "size=${#PAY_KEY}"'})]))
    chat.say("Show it.")
    assert "size=0" in model.turns("Show it.")[-1].text


def test_files_and_their_search_give_it_masked(embedded):
    project = embedded.new_project()
    project.call("work.setSecret", {"name": "PAY_KEY", "value": SECRET})
    commit_files(project.root, {"pay.json": json.dumps({"pay": SECRET})})
    assert project.call("files.read", {"path": "pay.json"})["text"] == '{"pay": "[masked]"}'
    assert [match["text"] for match in project.call("files.searchText", {"query": '"pay":'})["matches"]] == [
        '{"pay": "[masked]"}'
    ]
    assert not project.call("files.searchText", {"query": "key-77"})["matches"]
