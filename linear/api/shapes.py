"""Linear's replies, flattened into what callers are given."""

from typing import Any, Generic, Literal, TypeVar

from pydantic import AliasChoices, AliasPath, Field

from adeproj.core.wire import Timestamp, Wire

T = TypeVar("T")
StateType = Literal["triage", "backlog", "unstarted", "started", "completed", "canceled", "duplicate"]


def _at(*path: str, **default: Any) -> Any:
    return Field(validation_alias=AliasPath(*path), **default)


class Person(Wire):
    id: str
    name: str
    display_name: str


class Organization(Wire):
    id: str
    name: str
    url_key: str


class Identity(Wire):
    viewer: Person
    organization: Organization


class Team(Wire):
    id: str
    key: str
    name: str


class Project(Wire):
    id: str
    name: str
    slug: str = _at("slugId")
    url: str


class State(Wire):
    id: str
    name: str
    type: str
    position: float
    team_key: str = _at("team", "key")


class Label(Wire):
    id: str
    name: str
    color: str


class KnownLabel(Label):
    is_group: bool
    retired_at: Timestamp | None
    team_key: str | None = _at("team", "key", default=None)
    """Null if every team has it."""


class Issue(Wire):
    id: str
    identifier: str
    title: str
    description: str | None
    url: str
    priority: int
    """From 1, urgent, to 4, low. 0 is none."""
    priority_label: str
    state_id: str = _at("state", "id")
    state_name: str = _at("state", "name")
    state_type: str = _at("state", "type")
    team_key: str = _at("team", "key")
    project_id: str | None = _at("project", "id", default=None)
    project_name: str | None = _at("project", "name", default=None)
    project_slug: str | None = _at("project", "slugId", default=None)
    assignee_id: str | None = _at("assignee", "id", default=None)
    assignee_name: str | None = _at("assignee", "name", default=None)
    labels: list[Label] = _at("labels", "nodes")
    created_at: Timestamp
    updated_at: Timestamp


class Relation(Wire):
    """How another issue bears on this one."""

    type: str
    identifier: str = _at("issue", "identifier")
    state_type: str = _at("issue", "state", "type")


class SubIssue(Issue):
    relations: list[Relation] = _at("inverseRelations", "nodes")


class Comment(Wire):
    id: str
    body: str
    created_at: Timestamp
    user_name: str | None = Field(
        None, validation_alias=AliasChoices(*(AliasPath(who, "name") for who in ("user", "externalUser", "botActor")))
    )
    user_display_name: str | None = _at("user", "displayName", default=None)


class PageInfo(Wire):
    has_next_page: bool
    end_cursor: str | None


class Page(Wire, Generic[T]):
    nodes: list[T] = _at("page", "nodes")
    page_info: PageInfo = _at("page", "pageInfo")


class OneIssue(Wire):
    issue: Issue


class OneComment(Wire):
    id: str = _at("comment", "id")


class Outcome(Wire):
    success: bool = _at("outcome", "success")
