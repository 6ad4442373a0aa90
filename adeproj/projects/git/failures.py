"""Saying in plain words why git failed, and what to do next.

git's own output follows those words, after `SEPARATOR`. So it survives being stored as text, agents can read it, and
pages fold it away (`core/git-output.js`). Whatever a caller adds belongs before it.
"""

import re
from collections.abc import Sequence

from adeproj.core.text import last_lines, shorten, storable

SEPARATOR = "\n\nOutput of git:\n"
KEPT_OF_OUTPUT = 2000
LONGEST_LINE = 400
# The first that fits is taken. No sentence may look like git's own words, for which callers search.
_CAUSES = {
    r"No space left on device|Disk quota exceeded": "The disk is full. Free some space, and try again.",
    r"\.lock': File exists|could not lock config file .*File exists": (
        "Another git process is using the repository, or one that crashed has left its lock file. "
        "Try again. If no git is running, delete the .lock file that the output names."
    ),
    r"dubious ownership": (
        "The repository belongs to another user than the one who runs the server. "
        "Change its owner, or add it to `safe.directory` in that user's git settings."
    ),
    r"would be (?:overwritten|removed) by|not uptodate\. Cannot|You have unstaged changes|uncommitted changes": (
        "Uncommitted changes are in the way. Commit or stash them, and try again."
    ),
    r"GH006|GH013|(?i:protected branch)": (
        "The remote protects that branch. Push to another branch, and open a pull request."
    ),
    r"hook declined": "A hook of the remote refused the push. Mend what its output asks for, and push again.",
    r"\[rejected\].*\((?:non-fast-forward|fetch first|stale info)\)": (
        "The remote's branch has commits that this one lacks. Fetch them, take them in, and push again."
    ),
    r"\[remote rejected\]": "The remote refused the push. Its output says why, so mend that and push again.",
    r"Host key verification failed": (
        "The server does not trust the remote's SSH key. "
        "Connect to it once with `ssh` as the user who runs the server, and check the key."
    ),
    r"Authentication failed|could not read (?:Username|Password)|Permission denied \(|returned error: 40[13]"
    r"|Permission to \S+ denied": (
        "The remote did not accept the server's login. Check that its token or SSH key is valid and has access."
    ),
    r"Could not resolve (?:host|proxy)|Failed to connect|Connection (?:refused|timed out)|Network is unreachable"
    r"|No route to host": "The remote can't be reached. Check its address and the server's network, and try again.",
    r"No such remote|does not appear to be a git repository|(?i:repository (?:'.*' )?not found)": (
        "There is no repository at the remote's address, or the login may not see it. Check `git remote -v`."
    ),
    r"couldn't find remote ref": "The remote has no such branch. Check its name, or push it first.",
    r"Please tell me who you are|identity unknown|empty ident name": (
        "git does not know whose commit this is. Set `user.name` and `user.email` with `git config`, and try again."
    ),
    r"nothing (?:added )?to commit|no changes added to commit": (
        "There is nothing to commit. Change or stage a file first."
    ),
    r"Not possible to fast-forward": (
        "Each branch has commits that the other lacks. Merge or rebase them, and try again."
    ),
    r"refusing to merge unrelated histories": (
        "The two branches have no commit in common. Check that they are the right ones. "
        "If this is a shallow clone, run `git fetch --unshallow`."
    ),
    r"(?m)^CONFLICT \(|unmerged files|resolve your current index": (
        "Some files have conflicts. Resolve them, or abort the merge or rebase."
    ),
    r"bad (?:tree )?object|missing (?:blob|tree|commit) object|unable to read (?:tree|sha1 file|[0-9a-f]{40})"
    r"|is corrupt|object file \S+ is empty": (
        "The repository lacks a commit or a file that is needed, or it is damaged. "
        "Fetch from the remote, and run `git fsck` if that does not help."
    ),
    r"unknown revision|bad revision|Not a valid (?:object|commit) name|invalid reference": (
        "The repository has no such branch or commit. Check its name, or fetch it first."
    ),
    r"not a git repository|cannot change to '": (
        "The folder is missing, or is no git checkout. Check that it has not been moved or deleted."
    ),
}
_STEPS = {
    **dict.fromkeys(("checkout", "checkout-index", "read-tree", "restore"), "check the files out"),
    **dict.fromkeys(("merge", "merge-tree"), "merge the branches"),
    **dict.fromkeys(("commit", "commit-tree"), "make the commit"),
    **dict.fromkeys(("diff", "diff-files", "diff-tree", "status"), "read the changes"),
    **dict.fromkeys(("log", "rev-list", "rev-parse", "merge-base"), "read the history"),
    "add": "stage the files",
    "fetch": "fetch from the remote",
    "push": "push to the remote",
    "rebase": "rebase the branch",
    "switch": "switch the branch",
    "update-ref": "move the branch",
    "worktree": "set up the lane's folder",
}


def explain(args: Sequence[str], output: str) -> str:
    """Return the message for a git command that failed with this output."""
    while args[0] == "-c":
        args = args[2:]
    kept = _end_of(output)
    step = _STEPS.get(args[0], f"finish its `{args[0]}` step")
    advice = "Mend what its output names, and try again." if kept else "It gave no reason. Try again."
    causes = (words for sign, words in _CAUSES.items() if re.search(sign, kept))
    return with_output(next(causes, f"git could not {step}. {advice}"), kept)


def with_output(words: str, output: str) -> str:
    return f"{words}{SEPARATOR}{output}" if output else words


def split(message: str) -> tuple[str, str]:
    """Return a message's own words, and git's output if it has any."""
    words, _, output = message.partition(SEPARATOR)
    return words, output


def joined(*messages: str) -> str:
    """Return one message with the words of all of these, and after them all of their output."""
    parts = [split(message) for message in messages]
    return with_output(" ".join(words for words, _ in parts), "\n".join(output for _, output in parts if output))


def _end_of(output: str) -> str:
    """Keep the first lines and the last, since a long list of files or a hook's log lies between them."""
    lines = [shorten(line, LONGEST_LINE) for line in storable(output).splitlines() if line.strip()]
    first, rest = lines[:3], lines[3:]
    last = last_lines(rest, KEPT_OF_OUTPUT)
    return "\n".join([*first, *(["…"] if len(last) < len(rest) else []), *last])
