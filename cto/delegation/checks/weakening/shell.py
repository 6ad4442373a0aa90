"""What an added line does to a shell script, whose result is that of its last command."""

import re
from collections.abc import Sequence

from cto.delegation.checks.weakening.syntax import Item

_STOPS_AT_ERRORS = re.compile(r"\A#!.* -\w*e|^set +(?:-\w*e|-o errexit)|^test_[0-9a-f]+\(\) \{", re.MULTILINE)
_GOES_ON = re.compile(r"\bset +\+")
_EXITS_BY_ITSELF = re.compile(r"\|\|\s*(?:\{.*)?exit [1-9]\d*[\s;}]*\Z")
_STOPPED_AT = ("command", "test_command", "pipeline", "redirected_statement", "variable_assignment")


def hides_a_failure(script: str, before: Sequence[Item], after: Sequence[Item]) -> bool:
    """Whether a command between these old ones would take the place of a status that counted."""
    if following := [each for each in after if each.node.is_named]:
        return bool(re.search(r"\$\?|PIPESTATUS|\A(?:exit|return)\Z", following[0].text))
    last = next((each for each in reversed(before) if each.node.is_named), None)
    if not last or last.node.type in ("function_definition", "comment") or _EXITS_BY_ITSELF.search(last.text):
        return False
    stops = _STOPS_AT_ERRORS.search(script) and not _GOES_ON.search(script)
    return not (stops and last.node.type in _STOPPED_AT and not re.search(r"\A!|&&", last.text))
