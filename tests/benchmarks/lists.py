"""`python -m tests.benchmarks.lists`: the reads that pages repeat, in this process and on SQLite."""

# ruff: noqa: PLC0415

import json
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest import mock

import django

PLANS, CHATS, TABLE_BYTES = 29, 4000, 500_000


def report(name: str, read: Callable[[], object]) -> None:
    """Print what the first read takes, and then the median of three more."""
    from django.db import connection

    from adeproj.projects import git

    times = []
    for _ in range(4):
        queries = mock.Mock(side_effect=lambda execute, *args: execute(*args))
        with connection.execute_wrapper(queries), mock.patch.object(git, "_run", wraps=git._run) as runs:
            began, cpu = time.monotonic(), sum(os.times()[:4])
            result = read()
            times.append((time.monotonic() - began, sum(os.times()[:4]) - cpu))
    wall, cpu = map(statistics.median, zip(*times[1:], strict=True))
    counts = f"{queries.call_count} queries, {runs.call_count} git calls, {len(json.dumps(result)) / 1000:,.0f} KB"
    print(f"{name}: {wall:.2f} s, CPU {cpu:.2f} s, {counts}; the first read {times[0][0]:.2f} s", flush=True)  # noqa: T201


def main(folder: Path) -> None:
    os.environ |= {"ADE_HOME": str(folder / "state"), "DJANGO_SETTINGS_MODULE": "adeproj.settings"}
    os.environ["ADE_EMBEDDING_MODEL"] = "off"
    django.setup()
    from django.core.management import call_command

    from adeproj.accounts.users import ensure_first_admin
    from adeproj.chat.models import Session
    from adeproj.chat.transcript import markdown, pager
    from adeproj.projects.services import add_project
    from personalchats.models import SURFACE, PersonalChat
    from tests.delegation.desk import Desk
    from tests.delegation.test_list_costs import KEYS, POLLED, add_plan
    from tests.personal.test_chats import call
    from tests.support.product import ALPHA
    from tests.support.repos import make_repo
    from tests.support.turns import take_turn

    call_command("migrate", verbosity=0)
    owner = ensure_first_admin()
    desk = Desk(add_project(make_repo(folder / "shop"), owner), owner)
    for _ in range(PLANS):
        add_plan(desk)
    for action, args in POLLED.items():
        report(f"{action} at {PLANS * len(KEYS)} lanes", partial(desk.call, action, args))

    about = {"surface": SURFACE, "owner": owner, "chosen_model": ALPHA, "bound_model": ALPHA}
    chats = Session.objects.bulk_create(
        Session(title="A chat", permission_mode="default", **about) for _ in range(CHATS)
    )
    PersonalChat.objects.bulk_create(PersonalChat(session=chat, preview="word " * 30) for chat in chats)
    for action in ("list", "listPage"):
        report(f"personalChats.{action} at {CHATS:,} chats", partial(call, owner, action))

    row = "| A bicycle bell of brass | 12.50 euros for each | in stock since March |\n"
    take_turn(chats[0].pk, owner, "List them.", "| a | b | c |\n|-|-|-|\n" + row * (TABLE_BYTES // len(row)))
    events = pager.page_after(chats[0].pk, 0, max_bytes=2**22)
    report("Rendering a 500 KB table", lambda: [each.blocks for each in markdown.render_answers(chats[0].pk, events)])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
