"""Changes to an issue. Each can be repeated, and still happens once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from uuid import UUID

from linear import reads
from linear.api import documents
from linear.api.errors import LinearError, RateLimited, Unreachable
from linear.api.shapes import OneComment
from linear.client import Linear


def update(linear: Linear, issue_id: str, **fields: str | None) -> None:
    linear.write(documents.UPDATE_ISSUE, id=issue_id, input=fields)


def set_label(linear: Linear, issue_id: str, label_id: str, *, present: bool) -> None:
    def is_done() -> bool:
        return present == any(label.id == label_id for label in reads.issue(linear, issue_id).labels)

    with _unless(is_done):
        linear.write(documents.ADD_LABEL if present else documents.REMOVE_LABEL, id=issue_id, labelId=label_id)


def comment(linear: Linear, issue_id: str, body: str, key: UUID) -> None:
    """The key becomes the comment's id, of which Linear takes no second."""
    with _unless(lambda: bool(linear.read(documents.COMMENT, OneComment, id=str(key)))):
        linear.write(documents.CREATE_COMMENT, input={"id": str(key), "issueId": issue_id, "body": body})


def attach(linear: Linear, issue_id: str, url: str, title: str, subtitle: str) -> None:
    """One with the same address is updated in place."""
    linear.write(documents.ATTACH, input={"issueId": issue_id, "url": url, "title": title, "subtitle": subtitle})


@contextmanager
def _unless(is_done: Callable[[], bool]) -> Iterator[None]:
    """An earlier try may have done it and lost its answer, and Linear may then refuse this one."""
    try:
        yield
    except (RateLimited, Unreachable):
        raise
    except LinearError:
        with suppress(LinearError):
            if is_done():
                return
        raise
