"""Applies what is known of programs to one call."""

import re
from collections.abc import Iterator
from dataclasses import replace

from adeproj.walls.shell.call import Call, split_options
from adeproj.walls.shell.names import spaced
from adeproj.walls.shell.paths import check_write, is_scratch, locate
from adeproj.walls.shell.programs import by_name as programs
from adeproj.walls.shell.programs import files, forges, inline, network, queries
from adeproj.walls.shell.reading import Finding

_SCRIPT = re.compile(r"^(.+?)(\.(sh|bash|zsh|py|[cm]?[jt]s|rb|pl|php))?$")
_TASK_OPTIONS = "-C --directory -f --file --filter -F --prefix --cwd -w --workspace -p -x --tests -k"


def findings(call: Call) -> Iterator[Finding]:
    if call.only_rehearses:
        return
    yield from files.findings(call)
    yield from network.findings(call)
    if call.program in ("gh", "glab"):
        yield from forges.findings(call)
    elif call.program == "crontab" and "-l" not in call.args:
        yield call.finding("system")
    elif call.program in inline.INTERPRETERS or inline.is_console(call):
        yield from inline.findings(call)
    elif call.program == "ssh-keygen":
        yield from _new_key(call)
    elif finding := _listed(call) or _by_query(call) or _in_cloud(call) or _by_name(call) or _installed_tool(call):
        yield finding


def _is(call: Call, names: str) -> bool:
    return bool(re.fullmatch(names, call.program))


def _listed(call: Call) -> Finding | None:
    for rule, names in programs.ALWAYS.items():
        if _is(call, names):
            return call.finding(rule)
    phrases = (pair for names, held in programs.HELD.items() if _is(call, names) for pair in held.items())
    return next((call.finding(rule) for rule, phrase in phrases if call.says(phrase)), None)


def _installed_tool(call: Call) -> Finding | None:
    """`pnpm vercel` runs a dependency's program without an `exec`."""
    words = split_options(call.args, _TASK_OPTIONS, leading=True).operands
    words = words[1:] if words[:1] == ["run"] else words
    if not words or not _is(call, "pnpm|yarn|bun"):
        return None
    tool = replace(call, program=words[0], args=words[1:])
    return _listed(tool) or _in_cloud(tool)


def _by_query(call: Call) -> Finding | None:
    if call.program.endswith("-cli") and re.search(r"(?im)^flush(all|db)\b", call.stdin or ""):
        return call.finding("drop-data")
    if not (_is(call, programs.DATABASE_CLIENTS) or call.says("dbshell")) or _is_throwaway_database(call):
        return None
    texts = [re.sub(r"^(--[\w-]+=|-[ceQ])", "", arg) for arg in call.args] + [call.stdin or ""]
    return next((call.finding(rule) for text in texts if (rule := queries.rule_for(text))), None)


def _is_throwaway_database(call: Call) -> bool:
    if not _is(call, "sqlite3?|duckdb"):
        return False
    name = next((arg for arg in call.args if not arg.startswith("-")), ":memory:")
    path = locate(name, call.folder)
    return name == ":memory:" or (path is not None and is_scratch(path, call.scene))


def _in_cloud(call: Call) -> Finding | None:
    if not _is(call, programs.CLOUDS):
        return None
    words = split_options(call.args, "--profile --region --project --output --endpoint-url -a --app --token").operands
    if not words and call.program != "vercel":
        return None
    if call.says(r"s3 (cp|sync) s3://\S+") and not words[-1].startswith("s3://"):
        return next(check_write(words[-1], call), None)
    # The first verb decides, since what follows it is named by the user.
    for word in words[:4]:
        if re.fullmatch(programs.CLOUD_VERBS, word):
            break
        if re.fullmatch(programs.CLOUD_READS, word) and word != "logs" * (call.program == "aws"):
            return None
    if call.says(programs.CLOUD_LOCAL) and not any(re.fullmatch(programs.CLOUD_VERBS, word) for word in words):
        return None
    if _is(call, "stripe|paypal|braintree"):
        return call.finding("pay")
    said = " ".join(words[:3])
    rules = (rule for rule, pattern in programs.CLOUD_RULES.items() if re.search(rf"\b({pattern})\b", said))
    return call.finding(next(rules, "deploy"))


def _by_name(call: Call) -> Finding | None:
    names = (spaced(name) for name in _task_names(call))
    for name in names:
        for rule, pattern in programs.NAMES.items():
            if re.search(pattern, name) and not re.search(programs.HARMLESS_NAMES, name):
                return call.finding(rule)
    return None


def _task_names(call: Call) -> list[str]:
    """The names by which the project, or a tool that is not listed, says what it is about to do."""
    if _is(call, programs.TAKES_NAMES):
        return []
    options = split_options(call.args[: call.args.index("--")] if "--" in call.args else call.args, _TASK_OPTIONS)
    operands = [word[:200] for word in options.operands if "=" not in word]
    if _is(call, programs.SCRIPT_RUNNERS):
        operands = operands[2:] if operands[:1] == ["workspace"] else operands
        names = operands[1:2] if operands[:1] in (["run"], ["run-script"], ["task"]) else operands[:1]
        return [_SCRIPT.sub(r"\1", name.rpartition("/")[2]) for name in names]
    if _is(call, programs.TASK_RUNNERS):
        return [] if options.has("-n --just-print --list") else operands
    script = _SCRIPT.fullmatch(call.program[:200])
    first = [word for word in operands[:1] if not re.search(r"[./\s]", word)]
    is_script = script is not None and script[2] is not None
    subcommand = [word for word in first if is_script or word in ("deploy", "publish", "release", "destroy")]
    return [script[1] if script else "", *subcommand]


def _new_key(call: Call) -> Iterator[Finding]:
    options = split_options(call.args, "-f -t -b -C -N -F")
    files_written = options.values("-f") or [str(call.scene.home / ".ssh")]
    if not options.has("-l -y -F") and any(any(check_write(path, call)) for path in files_written):
        yield call.finding("credentials")
