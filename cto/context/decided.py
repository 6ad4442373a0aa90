"""What an agent without the CTO's profile is told of the team's decisions."""

from adeproj.chat.context.budget import Budget
from cto.context import extension, layers
from cto.context.facts import fit_facts
from cto.identity.services import identity_of
from cto.models import Seat


def decided(seat: Seat, budget: Budget) -> str:
    constraints, facts = layers.constraints(identity_of(seat)), fit_facts(seat, budget).records()
    return "\n".join(filter(None, (constraints, extension.current().hard_rules(seat.pk, budget), facts)))
