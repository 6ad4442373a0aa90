"""Commands in this process, for tests that need git and no server."""

from adeproj.commands.dispatch import dispatch
from adeproj.core.background import jobs
from adeproj.projects.models import Lane
from adeproj.walls import gate
from adeproj.walls.models import Draft
from cto.delegation import tasks
from cto.delegation.models import BaseHealth, LandingQueue
from tests.support.repos import git


class Desk:
    def __init__(self, project, user):
        self.project, self.user = project, user
        self.root = project.lanes.get().folder

    def call(self, action, args=None, **more):
        reply = self._reply(action, (args or {}) | more)
        assert reply["ok"], reply
        return reply["result"]

    def refusal(self, action, args=None, **more):
        reply = self._reply(action, (args or {}) | more)
        assert not reply["ok"], reply
        assert "Its log has" not in reply["error"]["message"]
        return reply["error"]["message"]

    def new_lane(self, name="Bells", **files):
        """The arguments that name it, and its folder. The files are committed."""
        lane = Lane.objects.get(pk=self.call("lanes.create", name=name)["laneId"])
        if files:
            commit(lane.folder, **files)
        return {"laneId": str(lane.pk)}, lane.folder

    def folder_of(self, lane):
        return Lane.objects.get(pk=lane["laneId"]).folder

    def say_yes(self, answer):
        """The draft, once the gate has seen the yes. A landing is then in its queue."""
        assert answer["status"] == "held"
        draft = Draft.objects.get(pk=answer["requestId"])
        self.call("walls.decide", id=str(draft.pk), payloadHash=draft.payload_hash, decision="approve")
        gate.perform(draft.pk)
        return draft

    def approve(self, answer):
        draft = self.say_yes(answer)
        self.run_queues()
        draft.refresh_from_db()
        return draft

    def run_queues(self):
        for key in LandingQueue.objects.values_list("pk", flat=True):
            jobs.make_due(LandingQueue, key)
            tasks.land(str(key))
        for key in BaseHealth.objects.values_list("pk", flat=True):
            tasks.check_base(str(key))

    def _reply(self, action, args):
        return dispatch(self.user, action, {"args": args, "projectId": str(self.project.pk)}).body


def commit(folder, **files):
    for name, text in files.items():
        (folder / name).write_text(f"{text}\n")
    git(folder, "add", *files)
    git(folder, "commit", "-qm", f"Change {', '.join(files)}")
    return head(folder)


def head(folder):
    return git(folder, "rev-parse", "HEAD")
