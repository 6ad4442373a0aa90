"""Database statements that destroy data or change who may reach it."""

import re

from adeproj.walls.shell.reading import Rule

_NOT_CODE = re.compile(r"'[^']*'|--\s[^\n]*|/\*.{0,2000}?\*/", re.DOTALL)
_START = r"""(?:^|[;("\n]|\b(?:begin|then|analyze)\s|\)\s)[ \t]{0,40}"""
_STATEMENTS: dict[Rule, re.Pattern[str]] = {
    "drop-data": re.compile(
        rf"{_START}(drop\s+(table|database|schema|keyspace|owned|materialized|user|role)\b|truncate\s+[^\s(]|"
        r"update\s+\S+\s+set\b(?![^;]*\bwhere\b)|"
        r"delete\s+(\w+\s+)?from\b|alter\s+table\b[^;]{0,300}?\bdrop\s+(?!constraint|default|not\b|index))|"
        r"\.(drop|dropDatabase|deleteMany|deleteOne|remove)\s*\(|\bdetach\s+delete\b",
        re.IGNORECASE,
    ),
    "credentials": re.compile(
        rf"{_START}(alter\s+(user|role)\b|set\s+password\b|grant\s|revoke\s)|\.(changeUserPassword|dropUser)\s*\(",
        re.IGNORECASE,
    ),
}


def rule_for(query: str) -> Rule | None:
    code = _NOT_CODE.sub(" ", query)
    return next((rule for rule, statement in _STATEMENTS.items() if statement.search(code)), None)
