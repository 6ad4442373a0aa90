import json

import pytest

from adeproj.core.errors import InvalidArgument
from adeproj.core.text import estimate_tokens
from adeproj.providers.protocol import ToolSpec
from cto.delegation.checks.schema import Check, Result


def journey(**step):
    return {"kind": "journey", "steps": [step]}


def test_the_schema_is_small():
    assert estimate_tokens(json.dumps(ToolSpec.of("check", "", Check).parameters)) < 330


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"kind": "command", "command": " "}, "needs command"),
        ({"kind": "output", "command": "ls"}, "needs pattern"),
        ({"kind": "red_green", "command": "ls", "url": "/"}, "takes no url"),
        ({"kind": "command", "command": "ls\0"}, "NUL"),
        ({"kind": "output", "command": "ls", "pattern": "("}, "not a regular expression"),
        ({"kind": "output", "command": "ls", "pattern": "(a{999}){999}"}, "repeat counts"),
        ({"kind": "url", "url": "file:///etc/hosts"}, "or an http"),
        ({"kind": "url", "url": "https://shop.test/", "serve": "app"}, "With serve, url must be a path"),
        ({"kind": "url", "url": "/", "header": "X: y"}, "header's name"),
        ({"kind": "journey", "serve": "app"}, "needs steps"),
        (journey(action="goto", target="javascript:1"), "must be a path"),
        (journey(action="click", target="a", value="b"), "takes no value"),
        (journey(action="expect"), "needs value"),
    ],
)
def test_a_bad_check_is_refused_with_its_cause(given, cause):
    with pytest.raises(InvalidArgument, match=cause):
        Check.parse(given)


def test_a_result_is_stored_without_its_screenshots():
    check = Check.parse(journey(action="expect", value="Cart") | {"serve": "npm\nstart"})
    stored = Result(check=check, outcome="passed", summary="Fine.", screenshots=[b"\x89PNG"]).dump()
    assert "screenshots" not in stored
    assert Result.parse(stored).check == check
    assert (check.describe(), check.commands) == ("A 1-step journey passes at / of `npm start`", ["npm\nstart"])
