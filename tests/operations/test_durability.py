"""What happens at most once is on the disk before it happens."""

import subprocess
import sys

import pytest

# It reports how an ordinary write, and then the gate's claim, was committed when the email is handed over.
SCRIPT = """
import os, sys
from pathlib import Path
from adeproj.cli.common import set_up_django
set_up_django()
from django.db import connection, transaction
from adeproj.accounts.users import ensure_first_admin
from adeproj.projects.access import Role, admit
from adeproj.projects.services import add_project
from adeproj.walls import drafts, gate
from adeproj.walls.acts.email import Email
from adeproj.walls.models import Yes
from tests.support.repos import make_repo

owner = ensure_first_admin()
member = admit(owner, add_project(make_repo(Path(sys.argv[1])), owner).pk, Role.MEMBER)
fsync, commit = os.fsync, type(connection._connections["default"])._commit

def watched_fsync(file):
    if str(getattr(file, "name", "")).endswith("-wal"):
        print("durable", Yes.objects.exclude(spent_at=None).count(), connection.in_atomic_block)
    fsync(file)

def watched_commit(self):
    if self.vendor == "postgresql" and self.connection.execute("SHOW synchronous_commit").fetchone() == ("on",):
        print("durable", Yes.objects.exclude(spent_at=None).count(), False)
    commit(self)

os.fsync, type(connection._connections["default"])._commit = watched_fsync, watched_commit
sys.addaudithook(lambda event, _: event == "smtplib.connect" and print("sending"))
draft = drafts.propose(member, Email(to=["a@example.com"], subject="Bells", body="They ring."))
drafts.decide(member, draft.pk, draft.payload_hash, approve=True)
gate.perform(draft.pk)
"""


@pytest.mark.parametrize("mode", ["embedded", "team"])
def test_only_the_spent_yes_waits_for_the_disk_and_it_does_so_before_the_send(new_product, mailbox, tmp_path, mode):
    product = new_product(mode, EMAIL_URL=mailbox.url, PGOPTIONS="-c synchronous_commit=off")
    command = [sys.executable, "-c", SCRIPT, tmp_path / "shop"]
    done = subprocess.run(command, env=product.env, capture_output=True, text=True, check=False)
    assert done.stdout.splitlines() == ["durable 1 False", "sending"], done.stderr
    assert len(mailbox.mails) == 1
