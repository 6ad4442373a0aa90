import pytest

from adeproj.accounts.models import User
from adeproj.chat.models import Session
from adeproj.projects.models import Lane, Project
from cto.delegation.acts.land import Land
from cto.delegation.landing import asking
from cto.delegation.models import WORKER, Delegation
from tests.delegation.desk import Desk, commit, head
from tests.support.product import ALPHA


def test_a_conflict_that_comes_while_a_landing_is_asked_for_is_left_to_the_queue(
    project: Project, owner: User, monkeypatch: pytest.MonkeyPatch
) -> None:
    desk = Desk(project, owner)
    _, folder = desk.new_lane(notes="right")
    lane = Lane.objects.get(path=folder)
    chat = Session.objects.create(surface=WORKER, project=project, lane=lane, chosen_model=ALPHA, bound_model=ALPHA)
    Delegation.objects.create(session=chat, lane=lane, asked_by=owner, checks=[], open_pr=False)
    as_it_stands = asking.as_it_stands

    def overtaken(lane: Lane, tip: str) -> Land:
        act = as_it_stands(lane, tip)
        commit(desk.root, notes="left")
        return act

    monkeypatch.setattr(asking, "as_it_stands", overtaken)
    assert asking.of_lane(lane).commit == head(folder)
