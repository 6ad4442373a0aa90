"""What simple programs print, so that a pipe or a substitution can be followed."""

import itertools
import re

from adeproj.walls.shell.call import Call, split_options
from adeproj.walls.shell.paths import in_lane, locate
from adeproj.walls.shell.programs import files, git
from adeproj.walls.shell.words import ENTRY, STREAM, TEMPORARY, UNKNOWN, unescape

_FILTERS = ("grep", "egrep", "sort", "uniq", "head", "tail", "tac")
_WITHOUT_EFFECT = re.compile(
    r"echo|printf|cat|ls|pwd|true|false|:|set|test|\[|wc|cut|tr|sleep|date|exit|which|rg|jq|basename|dirname"
)
# What these print is meant for `eval`, and only sets up the environment.
_SETUP_PRINTERS = re.compile(r"(py|rb|nod|go)env|conda|(micro)?mamba|direnv|fnm|mise|brew|opam|ssh-agent|dircolors")


def has_effect(call: Call) -> bool:
    if call.program == "git":
        return git.has_effect(call)
    return call.program not in _FILTERS and not _WITHOUT_EFFECT.fullmatch(call.program)


def printed_by(call: Call) -> str:
    operands = split_options(call.args).operands
    match call.program:
        case "echo":
            return unescape(" ".join(itertools.dropwhile(re.compile("-[neE]+").fullmatch, call.args))) + "\n"
        case "printf" if operands:
            return _formatted(unescape(operands[0]), call.args[call.args.index(operands[0]) + 1 :])
        case "cat" if operands:
            return "".join(word[1:] if word.startswith(STREAM) else UNKNOWN for word in operands)
        case "cat" | "tee":
            return call.stdin or ""
        case program if program in _FILTERS and call.stdin and not re.search(r" -\w*[orR]", " ".join(["", *call.args])):
            return call.stdin
        case "sort" if call.stdin:
            return call.stdin
        case "grep" | "rg" if (options := split_options(call.args, "-e -g -t")).has("-l --files-with-matches"):
            return _entries(options.operands[0 if options.has("-e") else 1 :])
        case "find" if "-printf" not in call.args:
            return "\n".join(files.found_by(call))
        case "ls":
            return _entries(operands)
        case "mktemp":
            folders = split_options(call.args, "-p").values("-p --tmpdir")
            return f"{folders[0]}/{ENTRY}" if folders and folders[0] else f"{TEMPORARY}/{ENTRY}"
        case "pwd":
            return str(call.folder or UNKNOWN)
        case "which" | "realpath" | "readlink" if len(operands) == 1:
            return operands[0] if call.program == "which" else _real(operands[0], call)
        case "dirname" if operands:
            return UNKNOWN if operands[0] == UNKNOWN else operands[0].rstrip("/").rpartition("/")[0] or "."
        case "basename" if operands:
            return operands[0].rstrip("/").rpartition("/")[2].removesuffix("".join(operands[1:2]))
        case "date" | "seq" | "nproc":
            return "1" + UNKNOWN
        case "git":
            return _printed_by_git(call)
        case program if _SETUP_PRINTERS.fullmatch(program):
            return ""
    return "" if call.program in ("true", "false", ":", "set", "test") else UNKNOWN


def _printed_by_git(call: Call) -> str:
    if call.args in (["branch", "--show-current"], ["rev-parse", "--abbrev-ref", "HEAD"]):
        return "HEAD"
    if call.args == ["rev-parse", "--show-toplevel"] and in_lane(call.folder, call.scene):
        return str(call.scene.workspace)
    return _entries([]) if call.says("ls-files|diff .*--name-only") else UNKNOWN


def _real(word: str, call: Call) -> str:
    return str(locate(word, call.folder) or UNKNOWN)


def _entries(folders: list[str]) -> str:
    return "\n".join(f"{folder}/{ENTRY}" for folder in folders or ["."])


def _formatted(template: str, values: list[str]) -> str:
    pieces = re.split(r"%[-\d.]*[a-z]", template)
    slots = len(pieces) - 1
    rounds = [values[at : at + slots] for at in range(0, len(values), slots)] if slots and values else [[]]
    pairs = (pair for each in rounds for pair in itertools.zip_longest(pieces, each, fillvalue=""))
    return "".join(piece + value for piece, value in pairs)
