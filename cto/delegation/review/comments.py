"""A person's review: comments on lines, which reach the worker as one message."""

import json
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated, Literal

from django.db import transaction
from django.utils import timezone
from pydantic import Field, StringConstraints

from adeproj.accounts.models import User
from adeproj.chat.models import Session, Turn
from adeproj.chat.turns import queue
from adeproj.core.errors import InvalidArgument
from adeproj.core.text import counted
from adeproj.core.wire import Args
from adeproj.projects.git.patches import Line
from adeproj.projects.models import Lane
from cto.delegation.models import ReviewedCommit
from cto.delegation.review import contents, diffs
from cto.delegation.review.diffs import Comparison

LONGEST_QUOTE = 500
MOST_DIFFS = 50


class Seen(Args):
    """Which diff a person was looking at."""

    commit: str | None = Field(None, max_length=64)
    """One of the lane's commits. By default it is the latest."""
    diff_id: str | None = Field(None, max_length=1000)
    """From lanes.listChanges, in place of `commit`. It outlasts a rebase."""

    def comparison_in(self, lane: Lane) -> Comparison:
        if lane.is_primary:
            raise InvalidArgument("The primary lane has no commits of its own to review.")
        comparison = Comparison.named(lane, self.diff_id) if self.diff_id else diffs.at_commit(lane, self.commit)
        if comparison.kind == "uncommitted":
            raise InvalidArgument("Only what is committed can be reviewed.")
        return comparison


class LineComment(Seen):
    """It is about the diff that its review names, unless it names its own."""

    path: str = Field(min_length=1, max_length=4096)
    line: int = Field(ge=1)
    side: Literal["before", "after"] = "after"
    """`before` is for a line that was removed, which has its number in the old file."""
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=10_000)]


def send(chat: Session, author: User, seen: Comparison, comments: Sequence[LineComment], note: str) -> Turn:
    """Send the chat one message, and note the commit as reviewed. If one comment is wrong, nothing is sent."""
    assert chat.lane
    comparisons = _comparisons_of(chat.lane, comments, seen)
    quoted = _lines_of(chat.lane, comments, comparisons)
    heading = f"Review of {seen.commit[:10]}"
    if comments:
        heading += f', with {counted(len(comments), "comment")}. Lines that begin with ">" are quoted from the code'
    parts = [f"{heading}.", note.strip()]
    for at, comment in enumerate(comments):
        commit = comparisons[at].commit
        as_of = "" if commit == seen.commit else f", as of {commit[:10]}"
        parts += [f"{_place_of(comment)}{as_of}:\n> {_quotation(quoted[at])}", comment.text]
    with transaction.atomic():
        turn = queue.send_message(chat.pk, author, "\n\n".join(filter(None, parts)))
        mark_reviewed(chat.lane, author, seen)
    return turn


def mark_reviewed(lane: Lane, user: User, seen: Comparison) -> ReviewedCommit:
    values = {"commit": seen.commit, "base": seen.base, "reviewed_at": timezone.now()}
    return ReviewedCommit.objects.update_or_create(lane=lane, user=user, defaults=values)[0]


def _comparisons_of(lane: Lane, comments: Sequence[LineComment], seen: Comparison) -> list[Comparison]:
    known: dict[str | None, Comparison] = {None: seen}
    comparisons = []
    for comment in comments:
        name = comment.diff_id or comment.commit
        if name not in known:
            if len(known) > MOST_DIFFS:
                raise InvalidArgument(f"One review can be about at most {MOST_DIFFS} commits.")
            known[name] = comment.comparison_in(lane)
        comparisons.append(known[name])
    return comparisons


def _lines_of(lane: Lane, comments: Sequence[LineComment], comparisons: Sequence[Comparison]) -> dict[int, Line]:
    """Return the line that each comment is about, by the comment's index."""
    waiting: dict[Comparison, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for at, comment in enumerate(comments):
        waiting[comparisons[at]][comment.path].append(at)
    found: dict[int, Line] = {}
    for comparison, by_path in waiting.items():
        while by_path:
            for path, content in contents.read(lane, comparison, list(by_path)).items():
                found |= {at: _line_in(content, comments[at], at, comparison) for at in by_path.pop(path)}
    return found


def _line_in(content: contents.Content, comment: LineComment, at: int, comparison: Comparison) -> Line:
    for line in content.lines:
        if comment.line == (line.before if comment.side == "before" else line.after):
            return line
    lacks = "no such line" if content.lines else "no lines of that file"
    raise InvalidArgument(
        f"Nothing was sent. Comment {at + 1} is about {_place_of(comment)}, "
        f"but the diff at {comparison.commit[:10]} has {lacks}."
    )


def _place_of(comment: LineComment) -> str:
    path = _revealed(json.dumps(comment.path, ensure_ascii=False))
    return f"{path}, line {comment.line}{' of the old file' if comment.side == 'before' else ''}"


def _quotation(line: Line) -> str:
    text = line.text.removesuffix("\r")
    return _revealed(text[:LONGEST_QUOTE]) + ("…" if len(text) > LONGEST_QUOTE else "")


def _revealed(text: str) -> str:
    """Spell out invisible characters and line breaks, with which code could pass for the person's own words."""
    hidden = ("Cc", "Cf", "Zl", "Zp")
    return "".join(
        f"\\u{{{ord(each):x}}}" if each != "\t" and unicodedata.category(each) in hidden else each for each in text
    )
