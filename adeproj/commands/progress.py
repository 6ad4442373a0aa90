"""How far a stepwise command has come. A repeat of its `commandId` goes on from there."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from adeproj.commands.models import Receipt
from adeproj.core.wire import Json

_receipt: ContextVar[Receipt | None] = ContextVar("receipt", default=None)


@contextmanager
def kept_in(receipt: Receipt) -> Iterator[None]:
    token = _receipt.set(receipt)
    try:
        yield
    finally:
        _receipt.reset(token)


def saved() -> Json:
    """Return what an earlier try of this command last saved."""
    receipt = _receipt.get()
    return dict(receipt.body.get("progress", {})) if receipt else {}


def save(**progress: int | None) -> None:
    """Call it within the step that it tells of."""
    if receipt := _receipt.get():
        receipt.body |= {"progress": progress}
        receipt.save(update_fields=("body",))
