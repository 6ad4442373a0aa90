"""What a git command would push or discard."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace

from adeproj.walls.shell.call import Call, Options, split_options
from adeproj.walls.shell.paths import check_deletion, check_write, in_lane, is_lane, is_scratch, locate
from adeproj.walls.shell.reading import Finding, Push, Rule
from adeproj.walls.shell.words import ENTRY, is_literal

_GLOBAL_OPTIONS = "-C -c --git-dir --work-tree --namespace --config-env"
_REDIRECTING_SETTING = re.compile(r"(alias|remote|url|push|branch|include\w*)\.|core\.(ssh|gitproxy|worktree)", re.I)
_REDIRECTING_VARIABLE = re.compile(r"GIT_(DIR|WORK_TREE|COMMON_DIR|NAMESPACE|CONFIG\w*|SSH\w*)")
_PLAIN_PUSH_OPTIONS = (
    "-u --set-upstream -q --quiet -v --verbose --progress --no-progress --porcelain --no-verify --verify --atomic "
    "--no-tags --no-follow-tags --force-if-includes"
)
_FORCE = "-f --force --force-with-lease"
_VERSION_TAG = re.compile(r"\+?(refs/tags/.*|v?\d+\.\d+(\.\d+\S*)?|v\d+)")
_WHOLE_TREE = (".", "./", "*", ":/", "..", ":/*")
_LISTS = re.compile(r"(branch|remote|tag|reflog)( (-[avr]+|-\d+|--(show-current|all|sort=\S+)))*")
_READS = re.compile(
    r"status|log|diff|show|blame|grep|describe|shortlog|help|version|rev-\w+|ls-\w+|cat-file|merge-base|for-each-ref|"
    r"show-ref|name-rev|diff-\w+|check-\w+|count-objects|archive|"
    r"(branch|tag) (.* )?(-l|--list|--(no-)?(contains|merged)|--points-at)|"
    r"remote (get-url|show)|(stash|worktree|reflog) (list|show)|config (--\w+ )?(--get\S*|--list|-l)"
)
_HELD: dict[Rule, str] = {
    "discard-work": r"reset .*--hard|stash (drop|clear)|reflog (expire|delete)|gc --prune=(now|all)|prune|"
    r"filter-(branch|repo)|(checkout|switch) .*(-f|--force|--discard-changes)|update-ref -d",
    "foreign-repository": r"(subtree|lfs) push|send-pack|http-push|svn dcommit|p4 submit",
    "send": r"send-email|imap-send",
    "credentials": r"credential(-\w+)?",
}


def read(call: Call, *, remotes_changed: bool) -> tuple[Push | None, list[Finding]]:
    flags, command = _split(call)
    settings = flags.values("-c --config-env")
    if not command.args or command.only_rehearses:
        return None, []
    if not is_literal(command.args[0]) or any(setting.lower().startswith("alias.") for setting in settings):
        return None, [call.finding("unreadable", "runs a git command that is computed")]
    if command.args[0] != "push":
        return None, list(_findings(command, call))
    options = split_options(command.args[1:], "-o --push-option --repo --receive-pack --exec")
    if options.has("-n"):
        return None, []
    if (
        remotes_changed
        or flags.has("--git-dir --work-tree --namespace --exec-path")
        or any(map(_REDIRECTING_SETTING.match, settings))
        or any(map(_REDIRECTING_VARIABLE.fullmatch, call.environment))
        or not _is_lane_repository(command)
    ):
        return None, [call.finding("foreign-repository", "pushes from another repository, or with other settings")]
    push = _push(options, call)
    return (None, [push]) if isinstance(push, Finding) else (push, [])


def changes_remotes(call: Call) -> bool:
    command = _split(call)[1]
    configures = command.says("config") and any(map(_REDIRECTING_SETTING.match, command.args))
    return has_effect(call) and (configures or command.says("remote (add|set-url|rename)"))


def has_effect(call: Call) -> bool:
    args = _split(call)[1].args
    return not (_LISTS.fullmatch(" ".join(args)) or any(_READS.fullmatch(" ".join(args[:end])) for end in (1, 2, 3)))


def _split(call: Call) -> tuple[Options, Call]:
    """The global flags, and the subcommand in the folder that they lead to."""
    flags, folder = split_options(call.args, _GLOBAL_OPTIONS, leading=True), call.folder
    for word in flags.values("-C"):
        folder = locate(word, folder)
    if flags.operands[:1] != ["push"]:
        for word in flags.values("--git-dir") + flags.values("--work-tree"):
            folder = locate(word, folder)
    return flags, replace(call, args=flags.operands, folder=folder)


def _is_lane_repository(call: Call) -> bool:
    if call.folder is None or not in_lane(call.folder, call.scene) or not is_literal(str(call.folder)):
        return False
    if is_lane(call.folder, call.scene):
        return True
    between = (folder for folder in (call.folder, *call.folder.parents) if in_lane(folder.parent, call.scene))
    # A folder that is not there yet may be a clone that this command makes.
    return os.access(call.folder, os.X_OK) and not any(os.path.lexists(folder / ".git") for folder in between)


def _push(options: Options, call: Call) -> Push | Finding:
    remote, *refs = options.operands or [""]
    if options.has("-d --delete --mirror --prune") or any(ref.lstrip("+").startswith(":") for ref in refs):
        return call.finding("force-push")
    force = options.has(_FORCE) or any(ref.startswith("+") for ref in refs)
    if options.has("--tags --follow-tags") or any(_VERSION_TAG.fullmatch(ref.rpartition(":")[2]) for ref in refs):
        return call.finding("force-push" if force else "publish", "pushes tags, which may start a release")
    source, _, branch = refs[0].removeprefix("+").partition(":") if refs else ("", "", "")
    branch = (branch or ("" if source in ("HEAD", "@") else source)).removeprefix("refs/heads/")
    if (
        len(refs) > 1
        or branch.startswith("refs/")
        or any(not is_literal(word) or "*" in word or not word or word[0] == "-" for word in options.operands)
        or any(name not in f"{_PLAIN_PUSH_OPTIONS} {_FORCE}".split() for name, _ in options.given)
    ):
        rule: Rule = "force-push" if force else "foreign-repository"
        return call.finding(rule, "is not a push of one branch in literal words")
    return Push(remote=remote or None, source=source or None, branch=branch or None, force=force)


def _findings(command: Call, call: Call) -> Iterator[Finding]:
    name, options = command.args[0], split_options(command.args[1:], "-m --message -e --exclude -s --source -b -B")
    disposable = command.folder is not None and is_scratch(command.folder / ENTRY, call.scene)
    rules = [rule for rule, phrase in _HELD.items() if command.says(phrase)]
    if name == "clean" and not options.has("-n") and options.has("-f --force"):
        rules.append("discard-work")
    only_unstages = options.has("-S --staged") and not options.has("-W --worktree")
    if name in ("checkout", "restore") and not only_unstages and set(options.operands) & set(_WHOLE_TREE):
        rules += [] if options.has("--ours --theirs") else ["discard-work"]
    if name == "config" and options.has("--global --system") and has_effect(command) and _sets(options):
        rules.append("system")
    yield from (call.finding(rule) for rule in rules if not (disposable and rule == "discard-work"))
    if name in ("clone", "init"):
        operands = split_options(command.args[1:], "-b --branch --depth -o --origin -c --filter").operands
        yield from check_write(operands[-1] if len(operands) > (name == "clone") else ".", command)
    elif command.says("worktree remove"):
        yield from check_deletion(options.operands[-1], command)
    elif has_effect(command) and name not in ("config", "fetch"):
        yield from check_write(".", command)


def _sets(options: Options) -> bool:
    return options.has("--unset --unset-all --remove-section") or (
        len(options.operands) > 1 and options.operands[0] != "get"
    )
