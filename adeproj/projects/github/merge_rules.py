"""How a repository lets pull requests be merged into a branch."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal
from urllib.parse import quote

from adeproj.core.wire import Json
from adeproj.projects.github.client import GitHub, Refused

Method = Literal["merge", "squash", "rebase"]
# In the order of preference. A merge commit keeps the very commit that was verified.
_SETTINGS: dict[Method, str] = {
    "merge": "allow_merge_commit",
    "squash": "allow_squash_merge",
    "rebase": "allow_rebase_merge",
}


@dataclass(frozen=True)
class MergeRules:
    methods: list[Method]
    """Those that nothing visible forbids, the best first."""
    has_queue: bool


def rules_for(github: GitHub, branch: str) -> MergeRules:
    repository: Json = {}
    rules: list[Json] = []
    with _unless_hidden():  # GitHub may also leave these settings out, for some tokens
        repository = github.get("")
    with _unless_hidden():  # a free plan's private repository, or an older server, has no rules
        rules = list(github.pages(f"/rules/branches/{quote(branch, safe='')}"))
    methods = [method for method, setting in _SETTINGS.items() if repository.get(setting) is not False]
    for rule in rules:
        allowed = (rule.get("parameters") or {}).get("allowed_merge_methods")
        if rule["type"] == "required_linear_history":
            methods = [method for method in methods if method != "merge"]
        elif rule["type"] == "pull_request" and allowed:
            methods = [method for method in methods if method in allowed]
    return MergeRules(methods=methods, has_queue=any(rule["type"] == "merge_queue" for rule in rules))


@contextmanager
def _unless_hidden() -> Iterator[None]:
    """Go on without what can't be read. GitHub enforces it at the merge all the same."""
    try:
        yield
    except Refused as refusal:
        if not refusal.is_lasting:
            raise
