"""Which paths the usual file tools delete and overwrite."""

import itertools
import re
from collections.abc import Iterator

from adeproj.walls.shell.call import Call, split_options
from adeproj.walls.shell.paths import check_deletion, check_write
from adeproj.walls.shell.reading import Finding
from adeproj.walls.shell.words import ENTRY

_DELETE = ("rm", "rmdir", "unlink", "shred", "trash", "trash-put", "rimraf", "srm")
_COPY = ("cp", "mv", "install", "ln", "rsync", "scp")
_COPY_OPTIONS = "--target-directory --exclude --include --filter --exclude-from --rsh"
# Programs that write to their operands: their options that take a value, and how many operands come first.
_WRITE_OPERANDS = {
    "tee": ("", 0),
    "sponge": ("", 0),
    "touch": ("-d -r -t", 0),
    "truncate": ("-s --size -r", 0),
    "gzip": ("", 0),
    "chown": ("", 1),
    "chgrp": ("", 1),
}
_WRITE_OPTIONS = {
    "curl": "-o --output --output-dir",
    "wget": "-O --output-document -P --directory-prefix",
    "unzip": "-d",
    "sort": "-o --output",
    "patch": "-d --directory -o --output",
}
_FIND_TESTS = re.compile(r"-(i?name|i?path|i?regex|[acm](time|min)|newer|empty|size|xtype|user|perm)")


def findings(call: Call) -> Iterator[Finding]:
    for word in _deleted(call):
        yield from check_deletion(word, call)
    for word in _written(call):
        if word != "-":
            yield from check_write(word, call)


def found_by(call: Call) -> list[str]:
    """What a `find` may come upon."""
    args = itertools.dropwhile(lambda arg: arg in ("-H", "-L", "-P"), call.args)
    roots = list(itertools.takewhile(lambda arg: not arg.startswith(("-", "(", "!")), args)) or ["."]
    if ".git" in call.args and not {"-prune", "-not", "!"} & set(call.args):
        return [f"{root}/.git" for root in roots]
    is_selective = any(map(_FIND_TESTS.fullmatch, call.args))
    return [f"{root}/{ENTRY if is_selective else '*'}" for root in roots]


def is_remote(word: str) -> bool:
    return bool(re.match(r"[^/]+:", word))


def _deleted(call: Call) -> list[str]:
    if call.program in _DELETE:
        return split_options(call.args, "-n -s" if call.program == "shred" else "").operands
    if call.program == "find" and "-delete" in call.args:
        return found_by(call)
    if call.program == "mv" or (call.program == "rsync" and "--remove-source-files" in call.args):
        return _copy(call)[0]
    if call.program == "rsync" and any(arg.startswith("--del") for arg in call.args):
        return [f"{target}/" for target in _copy(call)[1]]
    return []


def _written(call: Call) -> list[str]:
    match call.program:
        case program if program in _COPY:
            return _copy(call)[1]
        case "gzip" if split_options(call.args).has("-c -t -l --stdout"):
            return []
        case program if program in _WRITE_OPERANDS:
            valued, skipped = _WRITE_OPERANDS[program]
            return split_options(call.args, valued).operands[skipped:]
        case program if program in _WRITE_OPTIONS:
            return split_options(call.args, _WRITE_OPTIONS[program]).values(_WRITE_OPTIONS[program])
        case "chmod":
            return [arg for arg in call.args if not re.fullmatch(r"-[-\w]+|[0-7]+|[ugoa]*[-+=][-+=,\w]*", arg)]
        case "dd":
            return [arg[3:] for arg in call.args if arg.startswith("of=")]
        case "sed" | "perl":
            options = split_options(call.args, "-e --expression -f --file -i" if _has_suffix(call) else "-e -f")
            return options.operands[0 if options.has("-e --expression -f") else 1 :] * options.has("-i --in-place")
        case "tar" if call.args:
            args = [f"-{call.args[0].removeprefix('-')}", *call.args[1:]]
            options = split_options(args, "-f --file -C --directory")
            if options.has("-x --extract"):
                return options.values("-C --directory") or ["."]
            return options.values("-f --file") * options.has("-c --create")
    return []


def _has_suffix(call: Call) -> bool:
    return any(re.match(r"-\w*i\.", arg) for arg in call.args)


def _copy(call: Call) -> tuple[list[str], list[str]]:
    """The local sources and destinations."""
    short = {"rsync": "-e -f", "scp": "-i -P -o -F", "install": "-t -m -o -g"}.get(call.program, "-t -S")
    options = split_options(call.args, f"{_COPY_OPTIONS} {short}")
    sources, targets = options.operands, options.values("--target-directory" + " -t" * ("-t" in short))
    if not targets and (len(sources) > 1 or call.program == "install"):
        sources, targets = sources[:-1], sources[-1:]
    if call.program in ("rsync", "scp"):
        return [word for word in sources if not is_remote(word)], [word for word in targets if not is_remote(word)]
    return sources, targets
