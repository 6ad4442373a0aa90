"""The chats of agents, panes and fan-outs."""

import json

from adeproj.chat.context.host_settings import HostSettings
from adeproj.chat.models import Session
from adeproj.chat.sessions import project_chats
from adeproj.core.text import shorten
from adeproj.projects.access import Member
from adeproj.projects.lanes import services as lanes
from cto import seats
from cto.identity.model_choice import likely_model
from cto.orchestration.models import AGENT


def create(member: Member, surface: str, title: str) -> Session:
    lane, selection = lanes.find(member.project, None), likely_model(member.project.pk)
    options = {"title": title, "mode": "full-auto", "surface": surface}
    return project_chats.create(member, selection, lane, settings=HostSettings(), **options)


def name_of(chat: Session) -> str:
    if agent := chat.surface == AGENT and getattr(chat, "agent", None):
        return f"the agent {agent.name}"
    kind = {AGENT: "the removed agent", seats.PANE: "the pane", seats.FAN_OUT: "the fan-out"}.get(chat.surface)
    return f"{kind} {gist_of(chat.title, 60)}" if kind else "the CTO"


def gist_of(words: str, characters: int = 160) -> str:
    """Another's words, quoted so that they can stand in a line of the server's."""
    return json.dumps(shorten(words, characters), ensure_ascii=False)
