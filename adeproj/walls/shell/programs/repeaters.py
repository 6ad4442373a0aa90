"""Programs that run a command for each line of their input, or for each file that they find."""

import itertools

from adeproj.walls.shell.call import Call, Inner, split_options
from adeproj.walls.shell.programs import files
from adeproj.walls.shell.words import ENTRY, UNKNOWN

_EXECUTES = ("-exec", "-execdir", "-ok", "-okdir")


def for_each_input(call: Call) -> list[Inner]:
    valued = "-I -n -P -L -d -s -E -a -j --max-args --max-procs --delimiter --arg-file --jobs"
    options = split_options(call.args, valued, leading=True)
    words, text = options.operands, UNKNOWN if call.stdin is None or options.has("-a --arg-file") else call.stdin
    if ":::" in words:
        words, text = words[: words.index(":::")], "\n".join(words[words.index(":::") + 1 :])
    if call.program == "parallel":
        line = " ".join(words)
        line = line if "{}" in line else f"{line} {{}}"
        return [Inner(script=line.replace("{}", item), takes_input=True) for item in text.splitlines() or [""]]
    if options.has("-I -i --replace"):
        mark = options.values("-I -i --replace")[0] or "{}"
        items = text.splitlines() or [UNKNOWN]
        return [Inner([word.replace(mark, item) for word in words], takes_input=True) for item in items]
    return [Inner([*(words or ["echo"]), *text.split()], takes_input=True)]


def for_each_found(call: Call) -> list[Inner]:
    inners, args = [], iter(call.args)
    for arg in args:
        if arg in _EXECUTES:
            words = list(itertools.takewhile(lambda word: word not in (";", "+"), args))
            inners += [Inner([word.replace("{}", path) for word in words]) for path in files.found_by(call)]
    return inners


def for_each_matched(call: Call) -> list[Inner]:
    start = next((at for at, arg in enumerate(call.args) if arg in ("-x", "-X", "--exec", "--exec-batch")), None)
    if start is None:
        return []
    roots = split_options(call.args[:start], "-e --extension -t --type -E --exclude -d").operands[1:] or ["."]
    words = call.args[start + 1 :] + ["{}"] * ("{}" not in call.args)
    return [Inner([word.replace("{}", f"{root}/{ENTRY}") for word in words]) for root in roots]
