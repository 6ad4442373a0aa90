"""Programs that run other commands, and how to find the commands in their arguments."""

import itertools
import re

from adeproj.walls.shell.call import Call, Inner, split_options
from adeproj.walls.shell.paths import in_lane, locate
from adeproj.walls.shell.programs import inline, repeaters
from adeproj.walls.shell.words import ENTRY, STREAM, TEMPORARY, is_literal

_RUNNER_OPTIONS = "-p --python --with --from --project --directory --extra --group --package --env-file --spec"
_CONTAINER_OPTIONS = (
    "-e --env --env-file -u --user -w --workdir -v --volume -p --publish --name --network --entrypoint --platform "
    "--mount -f --file --profile -n --namespace -c --container --context"
)
# The words that start a wrapper: its options that take a value, and how many operands precede the command.
_WRAPPERS: dict[str, tuple[str, int]] = {
    "env": ("-u --unset -C --chdir", 0),
    "sudo|doas": ("-u --user -g --group -h -p -C -D --chdir -R -T -U", 0),
    "nohup|setsid|builtin|command|busybox|unbuffer|chronic|caffeinate|coproc|corepack|cross-env": ("", 0),
    "exec": ("-a", 0),
    "time": ("-f --format -o --output", 0),
    "timeout|gtimeout": ("-s --signal -k --kill-after", 1),
    "nice|ionice|stdbuf": ("-n --adjustment -c -i -o -e", 0),
    "flock|taskset|chrt|chroot|direnv exec": ("-w --timeout -E", 1),
    "strace|ltrace|valgrind|xvfb-run|dotenv|dotenv run": ("-e -o -s -p -f", 0),
    "npx|bunx|pnpx|uvx|(npm|pnpm|yarn|bun) (exec|dlx|x)|uv tool run": (_RUNNER_OPTIONS, 0),
    "(uv|poetry|pipenv|pdm|hatch|rye|pipx|pixi|conda|mamba|micromamba) run": (f"{_RUNNER_OPTIONS} -n --name", 0),
    "(bundle|composer|pyenv|rbenv|asdf|mise) exec|(op|doppler) run": ("", 0),
}
_CONTAINER_SHELL = r"(compose )?(exec|run)"
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "ash", "fish")
_SETTING = re.compile(r"[A-Za-z_]\w*=.*", re.DOTALL)


def unwrap(call: Call) -> tuple[list[Inner], bool]:
    """The commands that a call runs, and whether that is all that it does."""
    match call.program, call.args:
        case "command", ["-v" | "-V", *_]:
            return [Inner(["which", *call.args[1:]])], True
        case "eval", args:
            return [Inner(script=" ".join(args), same_shell=True)], True
        case "trap", [script, _, *_]:
            return [Inner(script=script)], True
        case "alias", args:
            return [Inner(script=arg.partition("=")[2]) for arg in args], False
        case "source" | ".", [script, *rest]:
            return [_script_file(script, rest, call)], True
        case "watch", args:
            options = split_options(args, "-n --interval", leading=True)
            words = options.operands
            return [Inner(words) if options.has("-x --exec") else Inner(script=" ".join(words))], True
        case "su" | "runuser" | "script" | "flock" | "npx" | "env", args if scripts := _script_options(call):
            return [Inner(script=script) for script in scripts], True
        case "xargs" | "parallel", _:
            return repeaters.for_each_input(call), True
        case "tmux" | "screen" | "concurrently" | "nodemon" | "hyperfine" | "entr" | "watchexec", args:
            return [Inner(script=arg) for arg in args if " " in arg and not arg.startswith("-")], False
        case "awk" | "gawk" | "mawk", _:
            return [Inner(script=script) for script in inline.shell_commands(call)], False
        case "fd" | "fdfind", _:
            return repeaters.for_each_matched(call), False
        case "find", _:
            return repeaters.for_each_found(call), False
        case "git", _:
            return _run_by_git(call), False
        case "docker" | "podman" | "docker-compose" | "kubectl", _ if call.says(_CONTAINER_SHELL):
            return _in_container(call), False
        case program, _ if program in _SHELLS:
            return _shell(call), True
        case program, _ if program in inline.INTERPRETERS:
            return _interpreted(call)
    return _wrapped(call)


def _wrapped(call: Call) -> tuple[list[Inner], bool]:
    before = split_options(call.args, "-C --directory --project --filter", leading=True)
    for used, (names, (valued, skipped)) in itertools.product(range(3), _WRAPPERS.items()):
        if re.fullmatch(names, " ".join([call.program, *before.operands[:used]])):
            options = split_options(before.operands[used:] if used else call.args, valued, leading=True)
            words = list(itertools.dropwhile(lambda word: word in ("-", "--"), options.operands[skipped:]))
            settings = list(itertools.takewhile(_SETTING.fullmatch, words))
            folders = options.values("-D --chdir --directory" + " -C" * (call.program == "env"))
            inner = Inner(
                words[len(settings) :],
                folder=next(iter(folders + before.values("--directory")), None),
                environment=dict(setting.split("=", 1) for setting in settings),
                same_shell=call.program in ("builtin", "command", "time") and not settings,
            )
            return [inner], call.program not in ("sudo", "doas") or "install" not in words[1:]
    return [], False


def _script_options(call: Call) -> list[str]:
    names = "-S --split-string" if call.program == "env" else "-c --command --call"
    options = split_options(call.args, names, leading=call.program in ("env", "npx"))
    if call.program == "flock":
        return options.values(names) if len(options.operands) == 1 else []
    return [" ".join([script, *options.operands * (call.program == "env")]) for script in options.values(names)]


def _shell(call: Call) -> list[Inner]:
    args = [re.sub(r"^\+(?=\w+$)", "-", arg) for arg in call.args]
    options = split_options(args, "-o -O --rcfile --init-file", leading=True)
    operands = options.operands
    if options.has("-n --version --help"):
        return []
    if options.has("-c"):
        return [Inner(operands[1:], script=script) for script in operands[:1]]
    if operands and not options.has("-s"):
        return [_script_file(operands[0], operands[1:], call)]
    return [Inner(["sh", *operands], script=call.stdin or "", takes_input=True)]


def _script_file(path: str, args: list[str], call: Call) -> Inner:
    if path in ("-", "/dev/stdin"):
        return Inner(script=call.stdin or "", takes_input=True)
    return Inner(script=path[1:]) if path.startswith(STREAM) else Inner(inline.as_script_command([path, *args]))


def _interpreted(call: Call) -> tuple[list[Inner], bool]:
    if words := inline.script_run_by(call):
        return [Inner(words)], call.program != "perl"
    return [Inner(script=script) for script in inline.shell_commands(call)], False


def _run_by_git(call: Call) -> list[Inner]:
    if call.says("rebase"):
        return [Inner(script=script) for script in split_options(call.args, "-x --exec").values("-x --exec")]
    if call.says("bisect run"):
        return [Inner(call.args[call.args.index("run") + 1 :])]
    if call.says("submodule foreach"):
        words = split_options(call.args[call.args.index("foreach") + 1 :], leading=True).operands
        return [Inner(script=" ".join(words), folder=ENTRY)]
    return []


def _in_container(call: Call) -> list[Inner]:
    """A new container's files are its own unless they are mounted, but its databases and its network are real."""
    start = next(at for at, arg in enumerate(call.args) if arg in ("exec", "run"))
    options = split_options(call.args[start + 1 :], _CONTAINER_OPTIONS, leading=True)
    mounts = (mount.partition(":")[0] for mount in options.values("-v --volume"))
    is_disposable = (
        call.args[0] == "run"
        and not options.has("--mount --volumes-from --privileged")
        and all(mount.startswith((".", "/")) and in_lane(locate(mount, call.folder), call.scene) for mount in mounts)
    )
    words = options.operands[1:]
    words = words[words.index("--") + 1 :] if "--" in words[:5] else words
    return [Inner(words, folder=TEMPORARY, is_disposable=is_disposable)] if words and is_literal(words[0]) else []
