"""How much of the prompt each of orchestration's sources may take. With their titles they make 16,000 bytes."""

from adeproj.chat.context.budget import Budget

ALLOWANCES = {
    "routing": 900,
    "whoWeAre": 2000,
    "howWeDecide": 2000,
    "hardRules": 2800,
    "howWeWrite": 1800,
    "runbooks": 800,
    "charter": 1200,
    "agents": 2000,
    "openLoops": 2300,
}
IN_FULL_FROM = 128_000
"""Bytes of window. In a smaller one, all shrink alike."""


def room_for(source: str, budget: Budget) -> int:
    return budget.share(ALLOWANCES[source] / IN_FULL_FROM, at_most=ALLOWANCES[source])
