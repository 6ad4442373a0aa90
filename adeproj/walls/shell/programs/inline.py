"""Clear signs in code that is given to an interpreter on its command line. The sandbox covers the rest."""

import re
from collections.abc import Iterator

import regex

from adeproj.walls.shell.call import Call, Options, split_options
from adeproj.walls.shell.paths import check_deletion
from adeproj.walls.shell.programs import queries
from adeproj.walls.shell.programs.network import is_loopback
from adeproj.walls.shell.reading import Finding
from adeproj.walls.shell.words import STREAM, UNKNOWN, is_literal

# Each with the options that take code.
INTERPRETERS = {
    **dict.fromkeys(("python", "pypy"), "-c"),
    **dict.fromkeys(("node", "tsx", "ts-node"), "-e --eval -p --print"),
    **dict.fromkeys(("ruby", "perl"), "-e -E"),
    "php": "-r",
}
_STRING = regex.compile(
    r"""'''.*?'''|\"\"\".*?\"\"\"|'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+"|`[^`]*`""", regex.DOTALL
)
_MAILS = re.compile(r"\bSMTP(_SSL)?[(.]|\bcreateTransport\(|\bsend_mail\(|\.sendMail\(")
_POSTS = re.compile(
    r"\b(requests|httpx|axios|got|HTTP|session|Session\(\)|Client\(\))\.(post|put|patch|delete)(_form)?\(|"
    r"""\bmethod["']?\s?[:=]\s?["'](?i:POST|PUT|PATCH|DELETE)|\brequest\(["'](POST|PUT|PATCH|DELETE)|"""
    r"\b(urlopen|Request)\([^\n]{0,300}(\bdata ?=|, ?b['\"])"
)
_PAYS = re.compile(r"\bstripe\.\w+\.create\(")
_EMPTIES = re.compile(r"\.objects\.[^\n]{0,200}\.delete\(\)|\.(delete_all|destroy_all|drop_all)\b")
_URL = re.compile(r"""https?://[^\s'"`]+""")
_RUNS = re.compile(r"\b(?:system|popen|execSync|subprocess\.\w+)\(\s?(\[[^\]]{0,500}\]|['\"][^'\"]{0,500}['\"])")
_DELETES = re.compile(r"""\b(?:rmtree|os\.remove|unlink|rmSync|unlinkSync|rm_rf)\(\s?(['"][^'"]{0,500}['"])""")
_QUERIES = re.compile(r"""\.execute(?:script)?\(\s?(['"][^'"]{0,500}['"])""")


def script_run_by(call: Call) -> list[str]:
    """The module or script file that an interpreter runs, as a command."""
    args = call.args
    if call.program in ("python", "pypy"):
        start = next((at for at, arg in enumerate(args) if re.match("-[a-zA-Z]?m", arg)), None)
        if start is not None and all(arg.startswith("-") for arg in args[:start]):
            attached = args[start].partition("m")[2]
            return [attached, *args[start + 1 :]] if attached else args[start + 1 :]
    options = _options(call)
    if options.has("-c --check") and call.program in ("node", "ruby", "perl"):
        return []
    if options.has(INTERPRETERS[call.program]) or _reads_input(options) or options.operands[0].startswith(STREAM):
        return []
    return as_script_command(options.operands)


def is_console(call: Call) -> bool:
    """Whether a framework is asked to run code against its application."""
    return call.program in ("manage.py", "django-admin", "rails") and call.says("shell(_plus)?|runner|console")


def as_script_command(words: list[str]) -> list[str]:
    """Script files are not read, so one with an unknown name tells no less than any other."""
    is_named = is_literal(name := words[0].rpartition("/")[2]) and not re.search(r"[*?\[]", name)
    return words if is_named else ["script.sh", *words[1:]]


def shell_commands(call: Call) -> list[str]:
    return [
        " ".join(string[1:-1] for string in _STRING.findall(argument)) for argument in _arguments(_RUNS, _code(call))
    ]


def findings(call: Call) -> Iterator[Finding]:
    code = _code(call)
    if code.strip() == UNKNOWN:
        yield call.finding("unreadable", "runs code that its text doesn't show")
    bare, urls = _without_prose(code), _URL.findall(code)
    is_local = all(map(is_loopback, urls)) and re.search(r"localhost|127\.0\.0\.1", code)
    if (_MAILS.search(bare) or _POSTS.search(bare)) and not is_local:
        yield call.finding("send")
    if _EMPTIES.search(bare):
        yield call.finding("drop-data")
    if _PAYS.search(bare):
        yield call.finding("pay")
    for path in _arguments(_DELETES, code):
        yield from check_deletion(path[1:-1], call)
    for query in _arguments(_QUERIES, code):
        if ":memory:" not in code and (rule := queries.rule_for(query[1:-1])):
            yield call.finding(rule)


def _options(call: Call) -> Options:
    others = {"python": "-W -X", "node": "-r --require --import --loader", "ruby": "-I -r"}.get(call.program, "")
    return split_options(call.args, f"{INTERPRETERS[call.program]} {others}", leading=True)


def _reads_input(options: Options) -> bool:
    return options.operands[:1] in ([], ["-"], ["/dev/stdin"])


def _code(call: Call) -> str:
    if call.program.endswith("awk"):
        return "\n".join(call.args)
    if is_console(call):
        return "\n".join([*call.args[1:], (call.stdin or "").replace(UNKNOWN, "")])
    options = _options(call)
    if options.has("-V --version"):
        return ""
    if given := options.values(INTERPRETERS[call.program]):
        return "\n".join(given)
    if _reads_input(options):
        return call.stdin or ""
    return options.operands[0][1:] if options.operands[0].startswith(STREAM) else ""


def _without_prose(code: str) -> str:
    """Blanks long strings in place: a script that edits a file quotes code that it doesn't run."""

    def blank(string: regex.Match[str]) -> str:
        return f"'{'_' * (len(string[0]) - 2)}'" if re.search(r"[\s(]", string[0]) else string[0]

    return _STRING.sub(blank, code)


def _arguments(calls: re.Pattern[str], code: str) -> list[str]:
    return [code[found.start(1) : found.end(1)] for found in calls.finditer(_without_prose(code))]
