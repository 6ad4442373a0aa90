from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Self

from adeproj.accounts.roles import Role
from adeproj.core.errors import Refusal
from adeproj.core.wire import Args, Json
from adeproj.walls import audit
from adeproj.walls.acts.cards import Card, Editable, plain_card
from adeproj.walls.models import Policy

KINDS: dict[str, type["Act"]] = {}


class NotSent(Refusal):
    """It is certain that nothing left. After any other failure of a sender, the act may have been sent."""

    code = "not_sent"


class NotYet(NotSent):
    """Nothing left, and its queue will try again under the same yes."""


class Act(Args):
    """What would leave, in the form in which it is shown, hashed and sent.

    A subclass is defined in a package of its own. That package's module `sender` has `send(act, policy) -> str`, which
    returns a remark or nothing. Only the gate loads it.
    """

    kind: ClassVar[str]
    editable: ClassVar[Mapping[str, str]] = {}
    """The fields that a person may change before the yes, each with its label."""
    done: ClassVar[str] = "sent"
    """The word for it, once it has happened."""
    decided_by: ClassVar[Role] = Role.MEMBER
    """The least role that may approve or deny it."""
    is_queued: ClassVar[bool] = False
    """Once approved, it waits in a queue of its own kind, which sends it through the gate and reports the outcome."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "kind" in vars(cls):
            KINDS[cls.kind] = cls

    @abstractmethod
    def summary(self) -> str:
        """Such as "email to a@example.com"."""

    @abstractmethod
    def card(self) -> Card:
        """Return what people are shown. `card_of` adds what the class's attributes say."""

    def editable_fields(self) -> Mapping[str, str]:
        return self.editable

    @abstractmethod
    def check(self, policy: Policy) -> None:
        """Raise `NotSent` if it can't leave as things are set up now."""

    def outdates(self, earlier: Self) -> bool:
        """Whether it takes the place of that one, which is held."""
        return False

    def standing_yes(self, policy: Policy) -> str | None:
        """The rule under which it needs no person."""
        return None


def hash_of(kind: str, payload: Json) -> str:
    return audit.digest({"kind": kind, "payload": payload})


def card_of(kind: str, payload: Json) -> Card:
    """Return a draft's card."""
    try:
        act = KINDS[kind].parse(payload)
    except Refusal:  # forgetting has blotted out a part of it, such as an address
        return plain_card(kind, payload)
    card = act.card()
    card.editable = [Editable(field=field, label=label) for field, label in act.editable_fields().items()]
    card.is_local = act.done != Act.done
    card.needs_an_owner = act.decided_by == Role.OWNER
    return card
