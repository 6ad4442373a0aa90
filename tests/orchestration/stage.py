"""Orchestration in this process, on a clock of its own. The test plays the worker and the model."""

import json
from datetime import timedelta

from django.utils import timezone

from adeproj.accounts import users
from adeproj.accounts.roles import Role
from adeproj.chat import tools
from adeproj.chat.context.budget import Budget
from adeproj.chat.models import Turn
from adeproj.chat.running import assembly, lifecycle
from adeproj.chat.transcript import eventlog
from adeproj.chat.transcript.events import Error
from adeproj.chat.turns import leases
from adeproj.projects.team.roles import set_role
from adeproj.providers.events import Text, new_item_id
from cto.orchestration import tasks
from cto.orchestration.models import Message, OpenLoop, Orchestration, QueueItem
from tests.delegation.desk import Desk

JOBS = {Message: tasks.deliver, OpenLoop: tasks.escalate, Orchestration: tasks.take_item, QueueItem: tasks.advance_item}
LARGE = Budget(128_000)


class Stage(Desk):
    def __init__(self, project, user, thread):
        super().__init__(project, user)
        self.thread, self.seconds_ahead = str(thread.pk), 0

    def teammate(self, name, role):
        set_role(self.project, user := users.add_user(name), Role(role))
        return Desk(self.project, user)

    def agent(self, name, **more):
        """Its chat's id."""
        return self.call("agents.create", {"name": name, "scope": name.lower()} | more)["sessionId"]

    def switch(self, name, *, on):
        (agent,) = (each for each in self.call("agents.list")["agents"] if each["name"] == name)
        self.call("agents.update", id=agent["id"], enabled=on)

    def wait(self, **span):
        """Let the time pass, and run the jobs that are then due."""
        self.seconds_ahead += timedelta(**span).total_seconds()
        for table, task in JOBS.items():
            for row in table.objects.filter(due_at__lte=timezone.now()).order_by("created_at"):
                task(str(row.pk))

    def turn(self, chat, text=None):
        """The chat's next turn, begun."""
        if text:
            self.call("chat.send", sessionId=chat, text=text)
        self.wait()
        while (lease := lifecycle.claim(chat)) and lease.turn.kind != Turn.Kind.MESSAGE:
            lifecycle.finish(lease, lifecycle.Outcome(status="completed"))
        return lease and Playing(lease)

    def message(self, sent):
        self.wait()
        return self.call("bus.get", id=sent["id"])

    def alerts(self):
        return [each["text"] for each in self.call("orchestration.getStatus")["alerts"]]


class Playing:
    def __init__(self, lease):
        self.lease, self.text = lease, lease.turn.text

    @property
    def briefing(self):
        return assembly.load(self.lease, LARGE, with_images=False).briefing

    def use(self, tool, **args):
        where = tools.ToolContext(self.lease.turn, LARGE)
        outcome = tools.run_tool(self.briefing.tools, where, tool, args)
        outcome = tools.run_after_commit(where, outcome) if isinstance(outcome, tools.AfterCommit) else outcome
        return json.loads(outcome.text)

    def says(self, answer):
        with leases.holding(self.lease) as session:
            eventlog.append(session, self.lease.turn, [Text(item_id=new_item_id(), text=answer)])
        lifecycle.finish(self.lease, lifecycle.Outcome(status="completed"))

    def fails(self, code):
        lifecycle.finish(self.lease, lifecycle.Outcome(status="failed", events=[Error(message="No.", error_info=code)]))

    def is_cut_off(self):
        lifecycle.finish(self.lease, lifecycle.Outcome(status="interrupted"))
