"""Finding the state, user or label that a caller names."""

import json
from collections.abc import Sequence

from adeproj.core.errors import InvalidArgument
from adeproj.core.text import shorten
from linear import reads
from linear.acts.issues import Step
from linear.api.shapes import Issue, Label, Person, State
from linear.client import Linear

Choice = State | Person | Label


def first_of_type(linear: Linear, issue: Issue, kind: str) -> State | None:
    """Teams name their states as they like."""
    return next((state for state in _states_for(linear, issue) if state.type == kind), None)


def target_of(linear: Linear, issue: Issue, step: Step, wanted: str) -> Choice:
    match step:
        case "state":
            states = _states_for(linear, issue)
            by_type = not _matches(states, wanted) and first_of_type(linear, issue, wanted.lower())
            return by_type or _one(states, wanted, f"state in {issue.team_key}")
        case "assignee":
            return reads.identity(linear).viewer if wanted == "me" else _one(reads.users(linear), wanted, "user")
        case _:
            own = [label for label in reads.labels(linear) if label.team_key in (None, issue.team_key)]
            is_on_it = step == "remove_label" and _matches(issue.labels, wanted)
            return _one(issue.labels if is_on_it else own, wanted, f"label for {issue.team_key}")


def _states_for(linear: Linear, issue: Issue) -> list[State]:
    return [state for state in reads.states(linear) if state.team_key == issue.team_key]


def _matches(choices: Sequence[Choice], wanted: str) -> list[Choice]:
    def names(choice: Choice) -> tuple[str, ...]:
        return (choice.id, choice.name, *([choice.display_name] if isinstance(choice, Person) else []))

    return [choice for choice in choices if wanted.casefold() in map(str.casefold, names(choice))]


def _one(choices: Sequence[Choice], wanted: str, what: str) -> Choice:
    if len(found := _matches(choices, wanted)) == 1:
        return found[0]
    if found:
        raise InvalidArgument(f"{wanted!r} fits more than one {what}. Give an id: {', '.join(c.id for c in found)}.")
    names = shorten(json.dumps([choice.name for choice in choices], ensure_ascii=False), 600)
    raise InvalidArgument(f"Linear has no {what} named {wanted!r}. It has {names}.")
