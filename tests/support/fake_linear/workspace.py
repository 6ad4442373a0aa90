"""One workspace's data, and the resolvers on it."""

import itertools
import threading
import uuid
from datetime import UTC, datetime, timedelta

from graphql import GraphQLError

# No name says its type, and the first of a type is not the first in the list.
STATES = (
    ("Second look", "started", 3),
    ("Someday", "backlog", 0),
    ("Next", "unstarted", 1),
    ("Doing", "started", 2),
    ("Shipped", "completed", 4),
    ("Dropped", "canceled", 5),
)
PRIORITIES = ("No priority", "Urgent", "High", "Medium", "Low")
LARGEST_PAGE = 250


def thing(**fields):
    return {"id": str(uuid.uuid4())} | fields


class Workspace:
    def __init__(self):
        self.key = f"lin_api_{uuid.uuid4().hex}"
        self.organization = thing(name="Bike shop", urlKey="bike-shop")
        self.viewer = thing(name="Key holder", displayName="holder", isMe=True)
        self.users = [self.viewer, thing(name="Teammate", displayName="mate", isMe=False)]
        self.teams = [thing(key="ENG", name="Engineering"), thing(key="OPS", name="Operations")]
        self.projects = [
            thing(name="Checkout", slugId="checkout-1", url="https://linear.app/bike-shop/project/checkout-1")
        ]
        self.states = [thing(name=n, type=t, position=p, team=team) for team in self.teams for n, t, p in STATES]
        self.labels = [
            thing(name=name, color="#eb5757", isGroup=name == "Area", team=team)
            for name, team in (("Bug", None), ("Area", None), ("Night shift", self.teams[1]))
        ]
        self.issues, self.comments, self.attachments = [], [], {}
        self.operations, self.failures = [], []
        """The name of each operation received; and pairs of a name and the reply that it meets once."""
        self.down = False
        self.lock, self._ticks = threading.Lock(), itertools.count()

    def add_issue(self, title, team="ENG", state="Next", priority=0, **fields):
        team = _one(self.teams, key=team)
        number = 1 + sum(issue["team"] is team for issue in self.issues)
        identifier, now = f"{team['key']}-{number}", self.now()
        issue = thing(title=title, team=team, number=number, identifier=identifier, createdAt=now, updatedAt=now)
        issue |= {"url": f"https://linear.app/bike-shop/issue/{identifier}/slug", "labels": {"nodes": []}}
        issue |= {"state": _one(self.states, name=state, team=team), "assignee": None, "project": None}
        issue |= {"parent": None, "inverseRelations": {"nodes": []}}
        self.issues.append(issue | {"priority": priority, "priorityLabel": PRIORITIES[priority]} | fields)
        return self.issues[-1]

    def add_comment(self, issue, body, **fields):
        self.comments.append(thing(issue=issue, body=body, createdAt=self.now(), user=self.viewer) | fields)

    def change(self, issue, **fields):
        issue |= fields | {"updatedAt": self.now()}
        return {"success": True}

    def now(self):
        return (datetime.now(UTC) + timedelta(milliseconds=next(self._ticks))).isoformat(timespec="milliseconds")

    @property
    def said(self):
        return [comment["body"] for comment in self.comments]

    def root(self):
        lists = {"projects": self.projects, "teams": self.teams, "users": self.users, "workflowStates": self.states}
        lists |= {"issueLabels": self.labels, "comments": self.comments[::-1]}
        return {name: _paged(items) for name, items in lists.items()} | {
            "viewer": self.viewer,
            "organization": self.organization,
            "issue": lambda info, id: self._issue(id),
            "comment": lambda info, id: _one(self.comments, id=id),
            "issues": self._issues,
            "searchIssues": self._issues,
            "issueUpdate": self._update,
            "issueAddLabel": self._label,
            "issueRemoveLabel": self._label,
            "commentCreate": self._comment,
            "attachmentCreate": self._attach,
        }

    def _issue(self, wanted):
        return _one(self.issues, id=wanted) if len(wanted) == 36 else _one(self.issues, identifier=wanted.upper())

    def _issues(self, info, term="", includeArchived=False, orderBy=None, **paging):
        found = (each for each in self.issues if term.lower() in each["title"].lower())
        shown = [each for each in found if includeArchived or not each.get("archivedAt")]
        return _paged(sorted(shown, key=lambda each: each["updatedAt"], reverse=True))(info, **paging)

    def _update(self, info, id, input):
        issue, fields = self._issue(id), {}
        if "stateId" in input:
            fields["state"] = _one(self.states, id=input["stateId"], team=issue["team"])
        if "assigneeId" in input:
            fields["assignee"] = input["assigneeId"] and _one(self.users, id=input["assigneeId"])
        return self.change(issue, **fields)

    def _label(self, info, id, labelId):
        issue, label = self._issue(id), _one(self.labels, id=labelId, isGroup=False)
        if (label in issue["labels"]["nodes"]) == (adding := info.field_name == "issueAddLabel"):
            raise GraphQLError("It is so already", extensions={"type": "invalid input"})
        others = [each for each in issue["labels"]["nodes"] if each is not label]
        return self.change(issue, labels={"nodes": others + [label] * adding})

    def _comment(self, info, input):
        if uuid.UUID(input["id"]).version != 4 or any(each["id"] == input["id"] for each in self.comments):
            raise GraphQLError("That id can't be used", extensions={"type": "invalid input"})
        self.add_comment(self._issue(input["issueId"]), input["body"], id=input["id"])
        return {"success": True}

    def _attach(self, info, input):
        self.attachments[self._issue(input["issueId"])["identifier"], input["url"]] = input
        return {"success": True}


def _one(items, **wanted):
    for item in items:
        if wanted.items() <= item.items():
            return item
    raise GraphQLError("Entity not found", extensions={"type": "invalid input"})


def _paged(items):
    def resolve(info, first=50, after=None, filter=None):
        if first > LARGEST_PAGE:
            raise GraphQLError("That page is too large", extensions={"type": "invalid input"})
        found = [item for item in items if _fits(item, filter or {})]
        start = [item["id"] for item in found].index(after) + 1 if after else 0
        nodes = found[start : start + first]
        more = {"hasNextPage": start + first < len(found), "endCursor": nodes[-1]["id"] if nodes else None}
        return {"nodes": nodes, "pageInfo": more}

    return resolve


def _fits(value, conditions):
    def holds(name, wanted):
        match name:
            case "eq":
                return value == wanted
            case "in":
                return value in wanted
            case "null":
                return (value is None) == wanted
        return value is not None and _fits(value[name], wanted)

    return all(itertools.starmap(holds, conditions.items()))
