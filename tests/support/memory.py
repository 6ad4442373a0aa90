"""Moving a project's memory to another, in this process."""

from pathlib import Path

from adeproj.commands.dispatch import dispatch
from adeproj.projects.services import add_project
from cto import seats
from cto.memory.transfer import portable
from cto.memory.transfer.records import Message
from tests.support.repos import make_repo


def copy_of_memory(project, owner):
    """Imports an export into a new project, and returns a function that runs commands there."""
    other = add_project(make_repo(Path(project.root).with_name("copy")), owner)

    def call(action, **args):
        reply = dispatch(owner, action, {"args": args, "projectId": str(other.id)}).body
        assert reply["ok"], reply
        return reply["result"]

    exported = list(portable.export(seats.seat_of(project.id)))
    records = [each.dump() for each in exported if not isinstance(each, Message)]
    messages = [each.dump() for each in exported if isinstance(each, Message)]
    revision = call("cto.importMemory", records=records)["revision"]
    call("cto.importHistory", messages=messages, continues=revision)
    assert call("cto.importMemory", records=records)["added"] == 0
    return call
