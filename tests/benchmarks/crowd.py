"""`python -m tests.benchmarks.crowd FOLDER COUNT`: fills a database for `sockets`, and prints their seats."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import django

django.setup()

from django.test import Client  # noqa: E402

from adeproj.accounts import tokens  # noqa: E402
from adeproj.accounts.models import Device, User  # noqa: E402
from adeproj.accounts.roles import Role  # noqa: E402
from adeproj.accounts.users import ensure_first_admin  # noqa: E402
from adeproj.commands.dispatch import dispatch  # noqa: E402
from adeproj.projects.models import Membership  # noqa: E402
from adeproj.projects.services import add_project  # noqa: E402
from tests.support.product import ALPHA  # noqa: E402
from tests.support.repos import make_repo  # noqa: E402

PER_USER, PER_PROJECT = 4, 20


def seats(folder: Path, count: int) -> Iterator[dict[str, object]]:
    for number in range(count):
        if number % PER_PROJECT == 0:
            project = add_project(make_repo(folder / f"shop-{number}"), ensure_first_admin())
        if number % PER_USER == 0:
            user = User.objects.create(username=f"user-{number}")
            Membership.objects.create(project=project, user=user, role=Role.MEMBER)
        chat = dispatch(user, "chat.create", {"args": ALPHA, "projectId": str(project.pk)}).body["result"]
        seat = {"project": str(project.pk), "chat": chat["sessionId"]}
        if number % 2:
            yield seat | {"token": tokens.issue(device := Device(user=user)), "device": device.pk}
        else:
            (browser := Client()).force_login(user, "django.contrib.auth.backends.ModelBackend")
            yield seat | {"cookie": browser.cookies["ade_session"].value}


if __name__ == "__main__":
    print(json.dumps([*seats(Path(sys.argv[1]), int(sys.argv[2]))]))  # noqa: T201
