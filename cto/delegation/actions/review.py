"""The commands behind the Changes tab: a lane's diff file by file, and a person's review of it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Annotated
from uuid import UUID

from pydantic import Field, StringConstraints

from adeproj.accounts.roles import Role
from adeproj.core.errors import Conflict, InvalidArgument, NotFound
from adeproj.core.wire import Args, Timestamp, Wire
from adeproj.environments.masked_commands import masked
from adeproj.projects.access import Member, project_command
from adeproj.projects.git import commit_of
from adeproj.projects.git.patches import Line
from adeproj.projects.lanes import reading, services
from adeproj.projects.lanes.reading import ChangedFile
from adeproj.projects.models import Lane
from cto.delegation.actions.lane_args import ChangeLane
from cto.delegation.models import ReviewedCommit
from cto.delegation.review import colours, comments, contents, diffs
from cto.delegation.review.comments import LineComment, Seen
from cto.delegation.review.diffs import Comparison
from cto.delegation.summaries import chats_of

MOST_FILES = 5000
_SIGNS = {"added": "+", "removed": "-", "same": " "}
DiffId = Annotated[str, StringConstraints(max_length=1000)]
FilePath = Annotated[str, StringConstraints(min_length=1, max_length=4096)]


class OfLane(Args):
    lane_id: str

    def lane(self, member: Member) -> Lane:
        """Return the lane. A deleted one is found too, by its id."""
        with suppress(ValueError):
            if lane := member.project.lanes.filter(pk=UUID(self.lane_id)).first():
                return lane
        return services.find(member.project, self.lane_id)


class ListChanges(OfLane):
    since_review: bool = False
    """Only what the lane has changed since your last review, if there was one."""
    known: list[DiffId] = Field(default_factory=list, max_length=4)
    """The ids of the diffs whose files you have."""


class Listing(Wire):
    diff_id: str
    files: list[ChangedFile] | None
    """Null if the id is among those that you know."""
    unlisted: int = 0
    """How many more files there are."""

    @classmethod
    def of(cls, diff_id: str, files: list[ChangedFile] | None) -> "Listing":
        return cls(diff_id=diff_id, files=files and files[:MOST_FILES], unlisted=len((files or [])[MOST_FILES:]))


class LastReview(Wire):
    commit: str
    at: Timestamp


class ChangeList(Wire):
    commit: str
    committed: Listing | None
    """Null for the primary lane. A deleted lane has the diff of its last proof, if it has one."""
    is_since_review: bool = False
    conflicts: list[str] = Field(default_factory=list)
    """Files in which the reviewed work conflicts with the new base. Each is listed with the lane's whole change."""
    uncommitted: Listing | None = None
    untracked: list[str] = Field(default_factory=list)
    last_review: LastReview | None = None
    """Yours. It is null once git has dropped its commit."""


class ReadChanges(OfLane):
    diff_id: DiffId
    paths: list[FilePath] = Field(min_length=1, max_length=50)


class Hunk(Wire):
    before: int
    after: int
    """The numbers of its first line in the old file and in the new one."""
    lines: list[str]
    """Each begins with `+`, `-` or a space."""
    lack_newline: list[int]
    """The indexes of the lines that end a file without a line break."""


class FileLines(Wire):
    path: str
    hunks: list[Hunk]
    """One that holds the whole file, unless the file is very large or its lane was deleted."""
    is_cut: bool


class FilesRead(Wire):
    files: list[FileLines]
    """If they are large, only some of those that you asked for."""


class LineRange(Args):
    path: FilePath
    start: int = Field(ge=0)
    """An index into the lines of all the file's hunks."""
    count: int = Field(ge=1, le=500)


class HighlightChanges(OfLane):
    diff_id: DiffId
    ranges: list[LineRange] = Field(min_length=1, max_length=50)


class Highlights(Wire):
    kinds: list[str]
    ranges: list[list[colours.Spans] | None]
    """For each line, a length in code points and an index into `kinds`, again and again. For null, ask again."""


class MarkReviewed(ChangeLane, Seen):
    pass


class SendReview(Seen):
    session_id: UUID
    comments: list[LineComment] = Field(default_factory=list, max_length=200)
    note: str = Field("", max_length=20_000)
    """About the change as a whole."""


class SentReview(Wire):
    steer_id: UUID
    """The message's id."""
    commit: str


@project_command("lanes.listChanges", Role.VIEWER)
@masked
def list_changes(member: Member, args: ListChanges) -> ChangeList:
    """The files that a lane has changed, without their lines. lanes.readChanges gives those."""
    lane = args.lane(member)
    if lane.deleted_at:
        stored = diffs.stored(lane)
        return ChangeList(commit=stored.commit if stored else "", committed=stored and _listing(lane, stored, args))
    changes = ChangeList(commit=reading.head_of(lane), committed=None)
    if not lane.is_primary:
        _add_committed(changes, lane, member, args)
    reading.from_checkout(lane, lambda: _add_uncommitted(changes, lane, args))
    return changes


def _add_committed(changes: ChangeList, lane: Lane, member: Member, args: ListChanges) -> None:
    comparison = diffs.committed(lane, changes.commit)
    reviewed = ReviewedCommit.objects.filter(lane=lane, user=member.user).first()
    if reviewed and (reviewed.commit == changes.commit or commit_of(diffs.root_of(lane), reviewed.commit)):
        changes.last_review = LastReview(commit=reviewed.commit, at=reviewed.reviewed_at)
        if args.since_review:
            comparison = replace(
                comparison, kind="since_review", reviewed_commit=reviewed.commit, reviewed_base=reviewed.base
            )
            changes.is_since_review = True
            changes.conflicts = comparison.replay_in(lane).conflicts
    changes.committed = _listing(lane, comparison, args)


def _add_uncommitted(changes: ChangeList, lane: Lane, args: ListChanges) -> None:
    comparison, files = diffs.uncommitted(lane, changes.commit)
    diff_id = comparison.id_in(lane)
    changes.untracked = diffs.untracked_in(lane)
    changes.uncommitted = Listing.of(diff_id, None if diff_id in args.known else files)


def _listing(lane: Lane, comparison: Comparison, args: ListChanges) -> Listing:
    diff_id = comparison.id_in(lane)
    return Listing.of(diff_id, None if diff_id in args.known else diffs.files_of(lane, comparison))


@project_command("lanes.readChanges", Role.VIEWER)
@masked
def read_changes(member: Member, args: ReadChanges) -> FilesRead:
    """The lines of some files in a diff from lanes.listChanges."""
    lane = args.lane(member)
    found = contents.read(lane, Comparison.named(lane, args.diff_id), args.paths)
    return FilesRead(
        files=[FileLines(path=path, hunks=_hunks_of(each.lines), is_cut=each.is_cut) for path, each in found.items()]
    )


def _hunks_of(lines: Sequence[Line]) -> list[Hunk]:
    hunks: list[Hunk] = []
    for line in lines:
        if line.kind == "hunk":
            hunks.append(Hunk(before=0, after=0, lines=[], lack_newline=[]))
            continue
        hunk = hunks[-1]
        if line.before and not hunk.before:
            hunk.before = line.before
        if line.after and not hunk.after:
            hunk.after = line.after
        if line.lacks_newline:
            hunk.lack_newline.append(len(hunk.lines))
        hunk.lines.append(_SIGNS[line.kind] + line.text)
    return hunks


@project_command("lanes.highlightChanges", Role.VIEWER, people_only=True)
@masked
def highlight_changes(member: Member, args: HighlightChanges) -> Highlights:
    """The colours of some lines from lanes.readChanges."""
    lane = args.lane(member)
    paths = [*dict.fromkeys(each.path for each in args.ranges)]
    found = contents.read(lane, Comparison.named(lane, args.diff_id), paths)
    lines = {path: [line for line in each.lines if line.kind != "hunk"] for path, each in found.items()}
    colourer = colours.Colourer()
    ranges = [
        colourer.colour(each.path, lines[each.path], each.start, each.start + each.count)
        if each.path in lines
        else None
        for each in args.ranges
    ]
    return Highlights(kinds=list(colours.KINDS), ranges=ranges)


@project_command("lanes.markReviewed", Role.MEMBER, slow=True, people_only=True)
@masked
def mark_reviewed(member: Member, args: MarkReviewed) -> LastReview:
    """Note that you have read a lane up to a commit. Nobody is told, and it is no yes to a landing."""
    lane = args.row(member)
    reviewed = comments.mark_reviewed(lane, member.user, args.comparison_in(lane))
    return LastReview(commit=reviewed.commit, at=reviewed.reviewed_at)


@project_command("work.review", Role.MEMBER, slow=True, people_only=True)
@masked
def send_review(member: Member, args: SendReview) -> SentReview:
    """Send a worker your comments as one message, which quotes each line."""
    chat = chats_of(member.project).filter(pk=args.session_id).first()
    if chat is None or chat.lane is None:
        raise NotFound("This project's roster has no such chat.")
    if chat.lane.deleted_at:
        raise Conflict("Its lane has been deleted, so there is nobody to send a review to.")
    if not (args.comments or args.note.strip()):
        raise InvalidArgument("A review needs a comment or a note.")
    seen = args.comparison_in(chat.lane)
    turn = comments.send(chat, member.user, seen, args.comments, args.note)
    return SentReview(steer_id=turn.pk, commit=seen.commit)
