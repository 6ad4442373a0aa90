"""Reads a shell command for what it would do. Nothing here runs it."""

import re

from adeproj.walls.shell.call import Call, Inner, split_options
from adeproj.walls.shell.programs import git, inline, outputs, rules
from adeproj.walls.shell.programs.wrappers import unwrap
from adeproj.walls.shell.reading import Finding, Reading, Scene
from adeproj.walls.shell.state import Shell
from adeproj.walls.shell.syntax import TooIntricate
from adeproj.walls.shell.walk import Walk
from adeproj.walls.shell.words import UNKNOWN, is_literal, shown

_LONGEST_COMMAND = 300_000
# The server can't make a push in the shell's place if it hangs on a condition, or comes with other output.
_ONE_COMMAND = re.compile(r"(cd [^;&|\n]+&& *)*(2>&1|[^;&|\n])*(\| *(tail|head|cat)\b[^;&|\n]*)?")


def read_command(command: str, scene: Scene) -> Reading:
    shell = Shell(scene, folder=None)
    shell.enter(str(scene.workspace.absolute()))
    shell.variables.clear()
    try:
        if len(command) > _LONGEST_COMMAND or not is_literal(command) or "\0" in command:
            raise TooIntricate
        Walk(command, shell, _run).script(None)
        # A later command in the same shell may call what this one only defines.
        while shell.progress.uncalled:
            function, definer = shell.progress.uncalled.popitem()
            function(definer.fork(), None)
    except (TooIntricate, RecursionError):
        shell.hold([Finding("unreadable", "The command is too long or too intricate to read.")])
        shell.progress.reading.does_more = True
    reading = shell.progress.reading
    reading.does_more |= bool(reading.pushes) and not _ONE_COMMAND.fullmatch(command.strip())
    return reading


def _run(words: list[str], shell: Shell, stdin: str | None) -> str:
    """Reads one simple command, and gives what it would print."""
    if not words:
        return ""
    with shell.step():
        if function := shell.functions.get(words[0]):
            shell.progress.uncalled.pop(function, None)
            outer, shell.arguments = shell.arguments, words
            output = function(shell, stdin)
            shell.arguments = outer
            return output
        if re.search(r"\*\.(sh|py)$", words[0]):
            words = inline.as_script_command(words)
        call = shell.call(_program_name(words[0]), words[1:], stdin)
        if not is_literal(call.program) or (call.program != "[" and re.search(r"[*?\[]", call.program)):
            shell.hold([Finding("unreadable", f"The program that `{shown(' '.join(words))}` runs is computed.")])
            shell.progress.reading.does_more = True
            return UNKNOWN
        if _follow_builtin(call, shell):
            return ""
        inners, is_only_wrapper = unwrap(call)
        printed = "".join(_run_inner(inner, call, shell) for inner in inners)
        if is_only_wrapper:
            return printed
        _judge(call, shell)
        return outputs.printed_by(call)


def _program_name(word: str) -> str:
    name = re.sub(r"(?<=.)@[\w.^~-]*$|\.exe$", "", word.rstrip("/").rpartition("/")[2])
    return re.sub(r"^(python|pypy|pip)[\d.]*$", r"\1", name)


def _follow_builtin(call: Call, shell: Shell) -> bool:
    """Whether it is one that only changes the shell's own state."""
    operands = split_options(call.args, "-d -p -n -t -u").operands
    match call.program:
        case "cd" | "pushd":
            shell.folder_stack += (shell.folder,) * (call.program == "pushd")
            target = operands[0] if operands else shell.look_up("HOME")
            shell.enter((shell.look_up("OLDPWD") if target == "-" else target) or UNKNOWN)
        case "popd" if shell.folder_stack:
            shell.folder, shell.folder_stack = shell.folder_stack[-1], shell.folder_stack[:-1]
        case "read" | "mapfile" | "readarray":
            lines = (call.stdin or "").splitlines()
            for name in operands:
                shell.assign(name, lines[0] if len(lines) == len(operands) == 1 else UNKNOWN)
        case "shift":
            shell.arguments = shell.arguments[1:] if shell.arguments and not operands else None
        case "set" if "--" in call.args:
            shell.arguments = ["sh", *call.args[call.args.index("--") + 1 :]]
        case _:
            return False
    return True


def _run_inner(inner: Inner, call: Call, shell: Shell) -> str:
    if not inner.same_shell:
        shell = shell.fork()
        shell.variables |= inner.environment
    if inner.folder is not None:
        shell.enter(inner.folder)
    shell.is_disposable |= inner.is_disposable
    stdin = None if inner.takes_input else call.stdin
    if inner.script is None:
        return _run(inner.words, shell, stdin)
    if inner.words:
        shell.arguments = inner.words
    return Walk(inner.script, shell, _run).script(stdin)


def _judge(call: Call, shell: Shell) -> None:
    progress = shell.progress
    if call.program == "git":
        push, findings = git.read(call, remotes_changed=progress.remotes_changed)
        progress.remotes_changed |= git.changes_remotes(call)
        shell.hold(findings)
        if push:
            progress.reading.pushes.append(push)
            return
    else:
        shell.hold(rules.findings(call))
    progress.reading.does_more |= outputs.has_effect(call)
