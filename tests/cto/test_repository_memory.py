"""Memory follows the repository's commits and docs."""

import subprocess
from pathlib import Path

import pytest

from adeproj.projects.git import GitError
from cto import seats
from cto.memory.repository import documents, following
from cto.memory.search.reindex import reindex
from cto.memory.transfer import portable
from cto.models import RepositoryReading, RepositoryText
from cto.scanning.scan import run_project_scan
from tests.support.repos import commit_files, git

ADR = "# Queues\n\nStatus: Accepted\n\nWe use one broker for all walrus traffic.\n"


@pytest.fixture
def root(project):
    return Path(project.root)


@pytest.fixture
def rows(call, project):
    """Does what a worker's upkeep does, and then searches."""

    def rows(query):
        following.follow_changes()
        following.read_repository(str(project.id))
        found = call("cto.searchMemory", query=query)
        assert found["pending"] == 0
        return found["rows"]

    return rows


def commit_as(root, author, day, message, files=None):
    commit_files(root, files or {}, message)
    git(
        root,
        "commit",
        "-q",
        "--amend",
        "--allow-empty",
        "--no-edit",
        f"--author={author} <{author}@example.com>",
        f"--date={day}T12:00Z",
    )
    return git(root, "rev-parse", "HEAD")


def test_a_commit_is_pending_until_it_is_found_with_its_author_and_date(call, root, rows):
    message = "Cap the walrus retries at seven\n\nAn eighth trips the limiter."
    commit = commit_as(root, "author-1", "2021-03-04", f"{message}\n\nSigned-off-by: reviewer <r@example.com>")
    assert call("cto.searchMemory", query="walrus")["pending"] > 0
    (row,) = rows("walrus limiter")
    assert (row["kind"], row["text"], row["author"], row["at"][:10]) == ("commit", message, "author-1", "2021-03-04")
    assert commit.startswith(row["title"])

    commit_files(root, {}, "Feed the narwhal")
    assert call("cto.searchMemory", query="narwhal")["pending"] > 0
    assert [row["text"] for row in rows("narwhal")] == ["Feed the narwhal"]
    assert '"source": "a commit message"' in call("cto.recall", text="How many walrus retries are there?")["text"]


def test_a_rewritten_commit_goes_and_one_on_another_branch_stays(root, rows):
    git(root, "switch", "-qc", "side")
    commit_files(root, {}, "Try a narwhal")
    assert len(rows("narwhal")) == 1
    git(root, "switch", "-q", "main")
    commit_files(root, {}, "Add the walrus by mistake")
    assert len(rows("walrus")) == 1
    git(root, "commit", "-q", "--amend", "--allow-empty", "-m", "Add a seal")
    assert {row["text"] for row in rows("walrus seal narwhal")} == {"Add a seal", "Try a narwhal"}


def test_each_passage_of_a_document_has_the_author_who_last_changed_it(root, rows):
    commit_as(root, "author-1", "2020-01-02", "Add a record", {"docs/adr/0001 queues.md": ADR})
    commit_as(root, "author-2", "2022-05-06", "Add to it", {"docs/adr/0001 queues.md": ADR + "\nA narwhal gets two.\n"})
    found = {(row["author"], row["at"][:10], row["title"]) for row in rows("walrus narwhal")}
    assert found == {
        ("author-1", "2020-01-02", "docs/adr/0001 queues.md"),
        ("author-2", "2022-05-06", "docs/adr/0001 queues.md"),
    }


def test_documents_follow_edits_and_deletions_and_say_when_they_are_superseded(root, rows):
    commit_files(root, {"adr/1.md": ADR})
    assert [row["text"] for row in rows("walrus")] == ["Queues: We use one broker for all walrus traffic."]
    commit_files(root, {"adr/1.md": ADR.replace("Status: Accepted", "## Status\n\nSuperseded by record 7")})
    (row,) = rows("walrus")
    assert row["text"].endswith("(The status of this document: Superseded by record 7)")
    commit_files(root, {"adr/1.md": None})
    assert rows("walrus") == []


def test_a_records_context_is_recalled_with_its_decision_and_its_date_line_is_not(call, root, rows):
    record = "# Dates\n\nDate: 2020-01-02\n\n## Context\n\nWalrus reports use dd/mm.\n\n## Decision\n\nUse ISO 8601.\n"
    commit_files(root, {"adr/2.md": record})
    assert len(rows("dates")) == 2
    assert '"thisRecordDecided": "Use ISO 8601."' in call("cto.recall", text="What do walrus reports use?")["text"]


@pytest.mark.parametrize("saved", [ADR.replace("\n", "\r\n").encode("utf-8-sig"), ADR.encode("utf-16")])
def test_a_document_as_people_save_it_reads_like_a_clean_one(root, rows, saved):
    commit_files(root, {"notes.md": saved})
    assert [row["text"] for row in rows("walrus")] == ["Queues: We use one broker for all walrus traffic."]


def test_only_the_projects_own_committed_prose_is_read(root, rows, tmp_path):
    (tmp_path / "outside.md").write_text("A walrus outside.")
    (root / "link.md").symlink_to("../walrus.md")
    others = dict.fromkeys(("vendor/lib/README.md", "LICENSE.md", "walrus.py", "AGENTS.md", "words.txt"), ADR)
    commit_files(root, others | {".gitignore": "private.md\n", "private.md": ADR, "image.md": b"\x89PNG\0\0walrus\0\1"})
    (root / "README.md").write_text("An uncommitted walrus.")
    assert rows("walrus") == []


def test_credentials_are_masked_and_odd_commits_are_read(root, rows):
    commit_files(root, {}, f"Rotate the walrus key sk-ant-api03-{'a1B2' * 12}")
    head = f"tree {git(root, 'rev-parse', 'HEAD^{tree}')}\nparent {git(root, 'rev-parse', 'HEAD')}\n"
    odd = f"{head}author  <> 99999999999999 +0000\ncommitter c <c> 1 +0000\n"
    odd += "encoding ISO-8859-1\n\nCafé for the walrus\r\n"
    storing = ["git", "-C", root, "hash-object", "-t", "commit", "-w", "--stdin", "--literally"]
    git(root, "update-ref", "HEAD", subprocess.check_output(storing, input=odd.encode("latin-1")).decode().strip())
    assert {row["text"] for row in rows("walrus")} == {"Rotate the walrus key [masked]", "Café for the walrus"}


def test_what_was_forgotten_does_not_come_back_with_the_next_reading(call, project, root, rows):
    commit_files(root, {"notes.md": ADR}, "Describe the walrus traffic")
    assert len(rows("walrus")) == 2
    assert [line["kind"] for line in call("cto.previewForget", text="walrus")["lines"]] == ["commit", "document"]
    call("cto.forget", text="walrus")
    commit_files(root, {"notes.md": ADR + "\nMore.\n"})
    RepositoryReading.objects.update(tip="")
    reindex(project.pk)
    assert rows("walrus") == []
    assert len(rows("traffic")) == 2
    git(root, "mv", "notes.md", "moved.md")
    commit_files(root, {}, "Describe the walrus traffic")
    assert rows("walrus") == []


def test_a_reading_that_fails_halfway_holds_nobody_up_and_goes_on_later(call, monkeypatch, project, root, rows):
    commit_files(root, {"a.md": ADR, "b.md": "A narwhal."}, "Describe the walrus")
    read = documents.read_document

    def fail_at_b(root, commit, file, masked):
        if file.path == "b.md":
            raise GitError("git cat-file took more than 30 seconds.")
        return read(root, commit, file, masked)

    with monkeypatch.context() as patch:
        patch.setattr(documents, "read_document", fail_at_b)
        assert len(rows("walrus narwhal")) == 2
    RepositoryReading.objects.update(due_at=None)
    assert len(rows("walrus narwhal")) == 3


def test_an_export_leaves_the_repository_to_be_read_again(project, root, rows):
    commit_files(root, {"notes.md": ADR}, "Describe the walrus")
    assert len(rows("walrus")) == 2
    assert "walrus" not in str(list(portable.export(seats.seat_of(project.pk))))


def test_a_pushed_commit_that_was_amended_goes_once_the_remote_has_lost_it_too(root, rows):
    git(root, "update-ref", "refs/remotes/origin/main", commit_files(root, {}, "Add the walrus by mistake"))
    assert len(rows("walrus")) == 1
    git(root, "commit", "-q", "--amend", "--allow-empty", "-m", "Add a seal")
    assert len(rows("walrus")) == 1
    git(root, "update-ref", "refs/remotes/origin/main", commit_files(root, {}, "Go on"))
    assert rows("walrus") == []


def test_a_key_that_spans_paragraphs_is_masked_and_an_example_is_no_status(root, rows):
    body = "\n".join(["lQOYBF" + "a1B2" * 14] * 3)
    key = f"-----BEGIN PGP PRIVATE KEY BLOCK-----\n\n{body}\n-----END PGP PRIVATE KEY BLOCK-----"
    commit_files(root, {"api.md": f"```yaml\nstatus: rejected\n```\n\n{key}\n\nA walrus signs.\n"})
    assert [row["text"] for row in rows("walrus")] == ["A walrus signs."]
    assert not RepositoryText.objects.filter(text__contains="lQOYBF").exists()


def test_documents_give_no_more_passages_than_the_limits(monkeypatch, root, rows):
    monkeypatch.setattr(documents, "MOST_OF_A_FILE", 3)
    monkeypatch.setattr(documents, "MOST_PASSAGES", 5)
    commit_files(
        root, {"README.md": None} | {name: "".join(f"- walrus {n}\n" for n in range(9)) for name in ("a.md", "b.md")}
    )
    assert sorted(row["title"] for row in rows("walrus")) == ["a.md"] * 3 + ["b.md"] * 2


def test_a_forgotten_word_stays_out_of_the_next_scan_and_of_a_changed_documents_path(call, project, root, rows):
    commit_files(root, {"doc/walrus.md": "Hosting.\n", "README.md": "A shop for [every] walrus.\n"}, "Move to walrus")
    rows("walrus")
    run_project_scan(project.pk)
    call("cto.forget", text="walrus")
    commit_files(root, {"doc/walrus.md": "Hosting.\n\nBackups run nightly.\n"}, "Mention it")
    assert [row["title"] for row in rows("backups")] == ["doc/[forgotten].md"]
    scan = run_project_scan(project.pk).render()
    assert ("walrus" in scan, "Mention it" in scan, scan.count("[forgotten]")) == (False, True, 2)


def test_forgotten_words_do_not_return_with_a_changed_document_a_commit_or_an_import(call, root, rows):
    commit_files(root, {"doc/ops.md": "The vault opens with blue walrus 7.\n"}, "Add notes")
    rows("vault")
    call("cto.forget", text="Blue Walrus 7")
    commit_files(root, {"doc/ops.md": "The old vault opens with blue\nwalrus 7.\n"}, "Vault: say blueWalrus7 twice")
    said = {"id": "1", "conversation": "ops", "author": "ops", "at": "2026-01-01T00:00:00Z"}
    call("cto.importHistory", messages=[said | {"text": "A blue vault, a walrus, and BLUE walrus-7."}])
    assert sorted(row["text"] for row in rows("vault")) == [
        "A blue vault, a walrus, and [forgotten].",
        "The old vault opens with [forgotten].",
        "Vault: say [forgotten] twice",
    ]


def test_near_matches_stay_forgotten_when_their_document_changes_elsewhere(call, root, rows):
    said = "The vault code is blue walrus 4711. To open the vault, say that the code is 4711 walrus blue.\n"
    commit_files(root, {"doc/ops.md": said}, "Add notes")
    assert rows("4711")
    call("cto.forget", text="The vault code is blue walrus 4711")
    commit_files(root, {"doc/ops.md": f"{said}\nBackups run nightly.\n"}, "Add more")
    assert (len(rows("backups")), rows("4711")) == (1, [])


def test_a_forgotten_name_stays_out_of_later_commits_and_paths(call, root, rows):
    call("cto.forget", text="quillfish")
    commit_as(root, "quillfish", "2021-03-05", "Feed the walrus", {"doc/quillfish.md": "A walrus lives here.\n"})
    assert len(found := rows("walrus")) == 2
    assert "quillfish" not in str(found)


def test_one_word_of_an_authors_name_finds_their_commits(call, root, rows):
    commit_as(root, "first last", "2021-03-04", "Feed the walrus")
    rows("walrus")
    found = {name: call("cto.searchMemory", query="walrus", author=name)["rows"] for name in ("Last", "las")}
    assert (len(found["Last"]), found["las"]) == (1, [])
