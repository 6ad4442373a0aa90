"""What is in a workspace."""

import re
from collections import defaultdict
from typing import Annotated

from pydantic import Field, StringConstraints

from adeproj.core.wire import Args, Json
from linear.api import documents
from linear.api.errors import Missing
from linear.api.shapes import (
    Comment,
    Identity,
    Issue,
    KnownLabel,
    OneIssue,
    Page,
    PageInfo,
    Person,
    Project,
    State,
    StateType,
    SubIssue,
    Team,
)
from linear.client import Linear

IDENTIFIER = r"[A-Za-z][A-Za-z0-9]{0,9}-[1-9][0-9]{0,8}"
ADDRESS = re.compile(rf"https://linear\.app/([^/]+)/issue/({IDENTIFIER})")
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300)]


class Search(Args):
    query: Annotated[str, StringConstraints(strip_whitespace=True, max_length=500)] | None = None
    project_id: Name | None = None
    project_slug: Name | None = None
    team_key: Name | None = None
    state_types: list[StateType] | None = None
    assignee_id: Name | None = None
    """Or me, or none"""
    priority: int | None = Field(None, ge=0, le=4)
    include_archived: bool = False
    first: int = Field(25, ge=1, le=1000)
    after: Name | None = None

    def filter(self) -> Json:
        project = {
            name: {"eq": value} for name, value in (("id", self.project_id), ("slugId", self.project_slug)) if value
        }
        special: dict[str | None, Json] = {"me": {"isMe": {"eq": True}}, "none": {"null": True}, None: {}}
        parts = {
            "project": project,
            "team": self.team_key and {"key": {"eq": self.team_key.upper()}},
            "state": self.state_types and {"type": {"in": self.state_types}},
            "assignee": special.get(self.assignee_id, {"id": {"eq": self.assignee_id}}),
            "priority": self.priority is not None and {"eq": self.priority},
        }
        return {name: part for name, part in parts.items() if part}


def identity(linear: Linear) -> Identity:
    return linear.read(documents.IDENTITY, Identity)


def issue(linear: Linear, wanted: str) -> Issue:
    """By its id, its key or its address."""
    if address := ADDRESS.match(wanted):
        if address[1].lower() != (own := identity(linear).organization).url_key.lower():
            raise Missing(f"That address is of another Linear workspace. This project's is {own.url_key!r}.")
        wanted = address[2]
    try:
        found = linear.read(documents.ISSUE, OneIssue, id=wanted).issue
    except Missing:
        raise Missing(f"The Linear workspace has no issue {wanted!r}.") from None
    linear.take_note_of([found])
    return found


def search(linear: Linear, args: Search) -> Page[Issue]:
    """With no words, the latest changed come first. A key or address finds its issue, and uses up no search."""
    variables = {"filter": args.filter(), "includeArchived": args.include_archived}
    if not (args.after or args.filter()) and (exact := _exactly(linear, args.query or "")):
        return Page(nodes=exact, page_info=PageInfo(has_next_page=False, end_cursor=None))
    document, words = (documents.SEARCH, {"term": args.query}) if args.query else (documents.ISSUES, {})
    page = linear.page(document, Issue, args.first, args.after, **variables, **words)
    linear.take_note_of(page.nodes)
    return page


def _exactly(linear: Linear, query: str) -> list[Issue]:
    if ADDRESS.match(query):
        return [issue(linear, query)]
    return named(linear, [query]) if re.fullmatch(IDENTIFIER, query) else []


def named(linear: Linear, identifiers: list[str]) -> list[Issue]:
    """Those that exist. Much that looks like a key is none, such as UTF-8, and costs no request."""
    numbers, found = defaultdict(set), []
    for identifier in identifiers:
        team, _, number = identifier.upper().partition("-")
        numbers[team].add(int(number))
    for key in sorted(numbers.keys() & {team.key for team in teams(linear)}):
        wanted = {"team": {"key": {"eq": key}}, "number": {"in": sorted(numbers[key])}}
        found += linear.every(documents.ISSUES, Issue, filter=wanted, includeArchived=True)
    linear.take_note_of(found)
    return found


def sub_issues(linear: Linear, issue_id: str) -> list[SubIssue]:
    """Return an issue's sub-issues, the oldest first."""
    return sorted(linear.every(documents.SUB_ISSUES, SubIssue, parentId=issue_id), key=lambda each: each.created_at)


def comments(linear: Linear, issue_id: str) -> list[Comment]:
    """The oldest first."""
    return sorted(linear.every(documents.COMMENTS, Comment, issueId=issue_id), key=lambda each: each.created_at)


def projects(linear: Linear) -> list[Project]:
    return linear.every(documents.PROJECTS, Project)


def teams(linear: Linear) -> list[Team]:
    return linear.every(documents.TEAMS, Team)


def users(linear: Linear) -> list[Person]:
    return linear.every(documents.USERS, Person)


def states(linear: Linear) -> list[State]:
    return sorted(linear.every(documents.STATES, State), key=lambda each: (each.team_key, each.position))


def labels(linear: Linear) -> list[KnownLabel]:
    """Those that an issue can be given."""
    return [label for label in linear.every(documents.LABELS, KnownLabel) if not (label.is_group or label.retired_at)]
