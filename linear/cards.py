"""The "Open in ADE" attachments of an issue. Their words are the server's own, never an agent's."""

from dataclasses import dataclass
from urllib.parse import urlencode

from adeproj.core.address import server_url
from linear.models import IssueLink


@dataclass(frozen=True)
class Card:
    url: str
    title: str
    subtitle: str


def cards_of(link: IssueLink) -> list[Card]:
    lane = link.lane

    def card(what: str, subtitle: str, page: str, **place: object) -> Card:
        url = f"{server_url()}/{page}?{urlencode({'project': lane.project_id, **place})}"
        return Card(url, f"Open in ADE: {what}", subtitle)

    standing = f"Landed on {lane.base_branch}" if lane.landed_at else "Deleted" if lane.deleted_at else "Under way"
    cards = [
        card(link.identifier, lane.project.name, "linear", issue=link.identifier),
        # By its worker, since a lane's own address shows no verdict and leads nowhere once the lane is deleted.
        card("lane", f"{standing} · {link.branch}", "work", chat=link.chat_id, tab="proof"),
        card("chat", f"The worker on {link.branch}", "work", chat=link.chat_id),
    ]
    if pull := lane.pull_requests.last():
        subtitle = f"#{pull.number} at {pull.repository} is {pull.state}"
        cards.append(card("pull request", subtitle, "work", chat=link.chat_id, tab="pull"))
    return cards
