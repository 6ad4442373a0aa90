"""What an MCP tool would do, as far as its name and arguments tell."""

import re
from collections.abc import Iterator
from typing import Literal

from adeproj.core.wire import Json
from adeproj.walls.shell.names import spaced
from adeproj.walls.shell.programs import queries
from adeproj.walls.shell.reading import Finding, Rule

_READS = re.compile(
    r"get|list|read|search|find|fetch|query|describe|show|view|lookup|count|inspect|retrieve|browse|grep|glob|"
    r"preview|explain|whoami|head|select"
)
_ALSO_NOUNS = ("issue", "run", "open", "schedule", "new")
# Verbs that are held only for some objects.
_CHANGES = re.compile(
    r"create|add|update|edit|set|put|patch|write|make|start|trigger|execute|submit|save|upsert|confirm|"
    r"capture|cancel|generate|change|reset|approve|place|finalize|replace|move|rename|insert|mark|apply"
)
_VERBS: dict[Rule, str] = {
    "credentials": r"rotate|revoke|regenerate|grant",
    "pay": r"pay|charge|refund|purchase|buy|sell|transfer|withdraw|payout",
    "drop-data": r"delete|remove|drop|destroy|truncate|purge|wipe|erase|flush|terminate|trash|clear|prune",
    "deploy": r"(re)?deploy|rollback|promote|merge|provision",
    "publish": r"(un)?publish|release|push|upload",
    "send": r"(re)?send|post|comment|reply|respond|forward|invite|notify|e?mail|tweet|retweet|share|broadcast|message",
}
_OBJECTS: dict[Rule, str] = {
    "credentials": r"secret|password|credential|token|(api|access|ssh) key|permission",
    "pay": r"payment|charge|refund|payout|transfer|invoice|subscription|order|checkout",
    "deploy": r"deploy|deployment|workflow",
    "publish": r"release|gist",
    "send": r"comment|message|post|e?mail|reply|invit(e|ation)|sms|tweet|call|review|notification",
}
_CONSEQUENCES: dict[Rule, str] = {
    "credentials": "change credentials or access",
    "pay": "move money",
    "drop-data": "destroy data",
    "deploy": "deploy something",
    "publish": "publish something",
    "send": "send something to other people",
}
# After a reading verb these can't be the thing that is read, as `post` is in `get_post`.
_NEVER_NOUNS = re.compile(r"delete|destroy|remove|purge|wipe|erase|send|rotate|revoke")
_ACTION_KEYS = ("action", "method", "http method", "operation", "op", "command", "verb", "mode")
_QUERY_KEYS = ("sql", "query", "statement", "statements", "queries")

ToolReading = Literal["reads", "unknown"] | Finding


def read_tool(name: str, args: Json) -> ToolReading:
    by_name = _read_words(name.split("__", 2)[-1] if name.startswith("mcp__") else _without_server(name), name)
    readings = [by_name, *_read_arguments(name, args, name_reads=by_name == "reads")]
    if finding := next((each for each in readings if isinstance(each, Finding)), None):
        return finding
    return "unknown" if "unknown" in readings else "reads"


def _without_server(name: str) -> str:
    """A server may be called `email` or `search`, which says nothing of a tool that starts with its own verb."""
    server, _, tool = name.partition("_")
    first = spaced(tool).partition(" ")[0]
    could_be_server = server.lower() in ("email", "mail", "message", "post", "release", "search", "fetch", "query")
    return tool if could_be_server and (_READS.fullmatch(first) or _CHANGES.fullmatch(first)) else name


def _read_words(text: str, name: str) -> ToolReading:
    clauses = [_read_clause(clause.split(), name) for clause in re.split(r"\b(?:and|or|then)\b", spaced(text))]
    if finding := next((each for each in clauses if isinstance(each, Finding)), None):
        return finding
    return "reads" if set(clauses) == {"reads"} else "unknown"


def _read_clause(words: list[str], name: str) -> ToolReading:
    if sure := next((word for word in words if _NEVER_NOUNS.fullmatch(word)), None):
        words = [sure]
    elif len(words) > 1 and words[-1] in ("get", "list", "read", "search") and not _has_verb(words[:-1]):
        return "reads"  # the verb comes last, as in `comment_list`
    for word in words:
        if _READS.fullmatch(word):
            return "unknown" if any(_is_change(each) for each in words) else "reads"
        if rule := _matching(_VERBS, word):
            return _finding(rule, name)
        if _is_change(word) or (word in _ALSO_NOUNS and not any(map(_READS.fullmatch, words))):
            if "draft" in words:
                return "unknown"
            rule = next(
                (rule for rule, noun in _OBJECTS.items() if re.search(rf"\b({noun})s?\b", " ".join(words))), None
            )
            return _finding(rule, name) if rule else "unknown"
    return "unknown"


def _is_change(word: str) -> bool:
    return bool(_CHANGES.fullmatch(word))


def _has_verb(words: list[str]) -> bool:
    nouns = "|".join(_OBJECTS.values())
    held = (word for word in words if _matching(_VERBS, word) and not re.fullmatch(nouns, word))
    return any(held) or any(_is_change(word) or word in ("to", "from") for word in words)


def _read_arguments(name: str, args: Json, *, name_reads: bool) -> Iterator[ToolReading]:
    # A search's `query` is prose, in which "delete from cache" destroys nothing.
    searches = name_reads and bool(re.search(r"\b(search|find|grep)\b", spaced(name)))
    for key, value in args.items():
        for text in (each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)):
            if spaced(key) in _ACTION_KEYS and re.fullmatch(r"[\w.:-]{1,60}", text):
                reading = _finding("send", name) if text.upper() in ("PUT", "PATCH") else _read_words(text, name)
                if isinstance(reading, Finding) or _is_change(spaced(text).partition(" ")[0]):
                    yield reading
            elif spaced(key) in _QUERY_KEYS and not (searches and key != "sql"):
                if rule := queries.rule_for(text):
                    yield _finding(rule, name)
                elif re.search(r"(?i)\b(insert|update|create|alter|merge|mutation|call|copy|into)\b", text):
                    yield "unknown"


def _matching(table: dict[Rule, str], word: str) -> Rule | None:
    return next((rule for rule, pattern in table.items() if re.fullmatch(pattern, word)), None)


def _finding(rule: Rule, name: str) -> Finding:
    return Finding(rule, f"The tool {name} would {_CONSEQUENCES[rule]}.")
