"""A delegation whose pull request the test has looked at step by step, with no server and no model."""

from adeproj.chat.models import Session, Turn
from adeproj.projects.models import Lane
from cto.delegation import work_status
from cto.delegation.models import WORKER, Delegation
from cto.delegation.pull_requests import watching
from tests.delegation.desk import commit, head

MODEL = {"provider": "api", "model": "local/alpha"}


class Watched:
    def __init__(self, desk, lane, folder):
        self.desk = desk
        self.args = lane
        self.folder = folder
        self.session = Session.objects.create(
            surface=WORKER,
            project=desk.project,
            lane=self.lane,
            title="Bells",
            chosen_model=MODEL,
            bound_model=MODEL,
        )
        Delegation.objects.create(
            session=self.session, lane=self.lane, asked_by=desk.user, checks=[], start_commit=self.head, open_pr=True
        )

    @property
    def lane(self):
        return Lane.objects.get(pk=self.args["laneId"])

    @property
    def delegation(self):
        return Delegation.objects.get(pk=self.session.pk)

    @property
    def head(self):
        return head(self.folder)

    @property
    def messages(self):
        return list(self.session.turns.filter(origin=work_status.FEEDBACK).values_list("text", flat=True))

    @property
    def hand(self):
        return Session.objects.get(pk=self.session.pk).attention_note

    def look(self, times=1):
        for _ in range(times):
            pause = watching.watch(self.delegation)
        return pause

    def answer(self, **files):
        """End the worker's turn as checked, and push these files as its commit."""
        self.session.turns.update(status=Turn.Status.COMPLETED)
        Delegation.objects.filter(pk=self.session.pk).update(checked_through=self.session.turns.last().position)
        if files:
            commit(self.folder, **files)
            self.desk.call("prs.createFromLane", self.args)
