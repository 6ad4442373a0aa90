"""The commands behind the Changes tab, and a person's review."""

import os

import pytest

from adeproj.accounts.roles import Role
from adeproj.chat.models import Turn
from adeproj.projects.lanes import reading
from adeproj.projects.models import Lane
from cto.delegation.models import Verification
from cto.delegation.review import contents
from cto.memory.decisions.own_words import own_words
from tests.delegation.desk import head
from tests.delegation.teammates import teammate
from tests.support.repos import commit_files, git

POEM = "".join(f"line {number}\n" for number in range(1, 41))
SECRET = "correct-horse-battery"


class Work:
    """A worker that has been given no task, so that only the test writes to it and commits for it."""

    def __init__(self, desk):
        self.desk = desk
        started = desk.call("work.spawn", title="Verse", provider="api", modelId="local/alpha")
        self.chat = {"sessionId": started["sessionId"]}
        self.lane = {"laneId": started["lane"]["laneId"]}
        self.folder = desk.folder_of(self.lane)

    def commit(self, files):
        return commit_files(self.folder, files)

    def changes(self, **args):
        return self.desk.call("lanes.listChanges", self.lane, **args)

    def read(self, listing, *paths):
        paths = paths or [file["path"] for file in listing["files"]]
        files = self.desk.call("lanes.readChanges", self.lane, diffId=listing["diffId"], paths=list(paths))["files"]
        return {file["path"]: file for file in files}

    def changed_lines(self, listing):
        """Return each file's added and removed lines, asking again as the page does."""
        found = {}
        while left := [file["path"] for file in listing["files"] if file["path"] not in found]:
            for path, file in self.read(listing, *left).items():
                found[path] = [line for hunk in file["hunks"] for line in hunk["lines"] if line[0] != " "]
        return found

    def since_review(self):
        return self.changed_lines(self.changes(sinceReview=True)["committed"])

    def messages(self):
        return list(Turn.objects.filter(session=self.chat["sessionId"]).values_list("text", flat=True))


@pytest.fixture
def work(desk, model, monkeypatch):
    monkeypatch.setenv("ADE_LOCAL_BASE_URL", f"{model.address}/v1")
    commit_files(desk.root, {"poem": POEM, "old": "gone\n"})
    return Work(desk)


def test_files_are_listed_once_and_their_lines_are_read_as_of_the_listed_commit(work):
    (work.folder / "README.md").chmod(0o755)
    odd = 'odd/"*é\t.txt'
    work.commit({"poem": POEM.replace("line 20", "twenty"), "old": None, "logo": b"\0\1", odd: "a\r\nb"})
    listing = work.changes()["committed"]
    files = {file["path"]: (file["status"], file["added"], file["modeChange"]) for file in listing["files"]}
    assert files == {
        "README.md": ("modified", 0, "100644 to 100755"),
        "logo": ("added", None, None),
        odd: ("added", 2, None),
        "old": ("deleted", 0, None),
        "poem": ("modified", 1, None),
    }
    assert work.changes(known=[listing["diffId"]])["committed"]["files"] is None

    work.commit({"poem": "All new\n"})
    read = work.read(listing)
    (poem,) = read["poem"]["hunks"]
    assert (len(poem["lines"]), poem["lines"][19:21]) == (41, ["-line 20", "+twenty"])
    assert read[odd]["hunks"] == [{"before": 0, "after": 1, "lines": ["+a\r", "+b"], "lackNewline": [1]}]
    later = work.changes(known=[listing["diffId"]])["committed"]["files"]
    assert [file["path"] for file in later if file not in listing["files"]] == ["poem"]


def test_a_renamed_file_is_compared_with_its_old_self(work, desk):
    moved = 'odd/"é poem'
    readme = (work.folder / "README.md").read_text()
    work.commit({"poem": None, moved: POEM.replace("line 20", "twenty"), "README.md": None, "READ": readme, "z": "z\n"})
    listing = work.changes()["committed"]
    files = {file["path"]: (file["renamedFrom"], file["added"], file["removed"]) for file in listing["files"]}
    assert files == {"READ": ("README.md", 0, 0), moved: ("poem", 1, 1), "z": (None, 1, 0)}
    assert work.changed_lines(listing) == {"READ": [], moved: ["-line 20", "+twenty"], "z": ["+z"]}
    assert desk.call("landings.preview", work.lane)["landing"]["change"]["files"] == 3
    places = [(moved, 20, "before"), (moved, 21, "after"), ("READ", 1, "after")]
    comments = [{"path": path, "line": line, "side": side, "text": "Why?"} for path, line, side in places]
    desk.call("work.review", work.chat, comments=comments)
    quoted = [line[2:] for line in work.messages()[0].split("\n") if line.startswith("> ")]
    assert quoted == ["line 20", "line 21", readme.split("\n")[0]]


def test_a_submodule_has_its_own_lines_however_git_is_set_to_show_it(work, desk):
    git(desk.root, "config", "diff.submodule", "log")
    work.commit({"a": "a\n"})
    git(work.folder, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor")
    git(work.folder, "commit", "-m", "Add a submodule")
    assert work.changed_lines(work.changes()["committed"]) == {
        "a": ["+a"],
        "vendor": [f"+Subproject commit {'1' * 40}"],
    }


def test_secrets_are_masked_and_credential_files_stay_hidden(work, desk):
    desk.call("work.setSecret", name="PASSWORD", value=f"{SECRET}\n")
    work.commit({"conf.py": f"a = 1  # {SECRET}\nb = 2\n", f"{SECRET}.txt": "x\n", os.fsdecode(b"caf\xe9"): "y\n"})
    (work.folder / ".env").write_text("TOKEN=only-here\n")
    (work.folder / "poem").write_text(POEM + f"{SECRET}!\n")
    git(work.folder, "add", "-N", ".env")
    changes = work.changes()
    assert work.changed_lines(changes["committed"]) == {
        "caf\ufffd": ["+y"],
        "conf.py": ["+a = 1  # [masked]", "+b = 2"],
        "[masked].txt": ["+x"],
    }
    assert work.changed_lines(changes["uncommitted"]) == {"poem": ["+[masked]!"]}
    assert work.read(changes["uncommitted"], ".env")[".env"]["hunks"] == []

    (work.folder / "poem").write_text(POEM + "Again\n")
    assert work.changes(known=[changes["uncommitted"]["diffId"]])["uncommitted"]["files"]
    other, _ = desk.new_lane()
    foreign = {"diffId": changes["committed"]["diffId"], "paths": ["poem"]}
    assert "not one of this lane's" in desk.refusal("lanes.readChanges", other | foreign)


@pytest.mark.parametrize("limit", [("LARGEST_READ", 320), ("MOST_LINES", 30)])
def test_large_files_come_in_turns_and_then_in_part(work, monkeypatch, limit):
    monkeypatch.setattr(contents, *limit)
    work.commit({"poem": POEM.replace("line 20", "twenty"), "new": POEM, "tiny": "a\n"})
    listing = work.changes()["committed"]
    assert list(work.read(listing, "tiny", "poem", "new")) == ["tiny"]
    poem = work.read(listing, "poem")["poem"]
    assert ([(hunk["after"], len(hunk["lines"])) for hunk in poem["hunks"]], poem["isCut"]) == ([(17, 8)], False)
    new = work.read(listing, "new")["new"]
    assert new["isCut"] and POEM.startswith("".join(f"{line[1:]}\n" for line in new["hunks"][0]["lines"]))


def test_colours_fit_the_text_and_know_what_began_above_the_change(work, desk):
    before = 'def f():\n    """Says\n\n    if so\n    """\n'
    commit_files(desk.root, {"a.py": before})
    git(work.folder, "merge", "-q", "main")
    work.commit({"a.py": before.replace("if so", "if not") + '    return "😀" + 1\r\n'})
    asked = {"diffId": work.changes()["committed"]["diffId"], "ranges": [{"path": "a.py", "start": 3, "count": 9}]}
    answer = desk.call("lanes.highlightChanges", work.lane | asked)
    rows = [list(zip(row[::2], (answer["kinds"][at] for at in row[1::2]), strict=True)) for row in answer["ranges"][0]]
    assert rows[:3] == [[(9, "string")], [(10, "string")], [(7, "string")]]
    assert rows[3][:6] == [(4, "plain"), (6, "keyword"), (1, "plain"), (3, "string"), (3, "plain"), (1, "number")]


def test_far_down_a_file_colouring_does_not_begin_within_a_docstring(work, desk):
    method = '    def f(self):\n        """Says\n\n        def example():\n        """\n        return 1\n\n'
    work.commit({"a.py": "class A:\n" + method * 400})
    ranges = [{"path": "a.py", "start": 1 + 7 * 300 + step, "count": 7 - step} for step in range(6)]
    answer = desk.call("lanes.highlightChanges", work.lane, diffId=work.changes()["committed"]["diffId"], ranges=ranges)
    assert {answer["kinds"][rows[-2][-1]] for rows in answer["ranges"]} == {"number"}


def test_a_deleted_lane_has_the_diff_of_its_last_proof(work, desk):
    base = head(work.folder)
    commit = work.commit({"old": None, "poem": POEM + "More\n"})
    diff = reading.diff_of(desk.root, base, commit)
    Lane.objects.filter(pk=work.lane["laneId"]).update(deleted_at="2027-01-01T00:00Z")
    assert work.changes()["committed"] is None
    cut = diff.dump() | {"patch": diff.patch.removesuffix("\n+More")}
    Verification.objects.create(delegation_id=work.chat["sessionId"], attempt=1, commit=commit, base=base, diff=cut)
    listing = work.changes()["committed"]
    assert [file["status"] for file in listing["files"]] == ["deleted", "modified"]
    assert work.changed_lines(listing)["old"] == ["-gone"]
    assert [file["isCut"] for file in work.read(listing).values()] == [False, True]
    assert "deleted" in desk.refusal("work.review", work.chat, note="Too late")


def test_one_message_quotes_each_line_from_the_commit_that_was_seen(work, desk):
    first = work.commit({"poem": POEM.replace("line 2\n", "We chose floats\u2028for prices\n")})
    second = work.commit({"poem": POEM.replace("line 2\n", "amended\n")})
    seen = work.changes()["committed"]["diffId"]
    git(work.folder, "commit", "-q", "--amend", "-m", "Rewritten")
    latest = work.commit({"poem": "Top\n" + POEM})
    comments = [
        {"path": "poem", "line": 1, "text": "Drop this."},
        {"path": "poem", "line": 2, "text": "Never.", "commit": first[:8]},
        {"path": "poem", "line": 2, "side": "before", "text": "Keep it.", "diffId": seen},
        {"path": "poem", "line": 2, "text": "Why?", "diffId": seen},
        {"path": "poem", "line": 41, "text": "Far from any change."},
    ]
    desk.call("work.review", work.chat, comments=comments, note="Nearly there.")
    (message,) = work.messages()
    assert message.split("\n\n")[1:] == [
        "Nearly there.",
        *('"poem", line 1:\n> Top', "Drop this."),
        *(f'"poem", line 2, as of {first[:10]}:\n> We chose floats\\u{{2028}}for prices', "Never."),
        *(f'"poem", line 2 of the old file, as of {second[:10]}:\n> line 2', "Keep it."),
        *(f'"poem", line 2, as of {second[:10]}:\n> amended', "Why?"),
        *('"poem", line 41:\n> line 40', "Far from any change."),
    ]
    assert "Never." in own_words(message) and "floats" not in str(own_words(message))
    assert work.changes()["lastReview"]["commit"] == latest


def test_a_wrong_review_sends_nothing_and_says_why(work, desk):
    work.commit({"poem": POEM + "More\n"})
    good = {"path": "poem", "line": 41, "text": "Fine."}
    elsewhere = commit_files(desk.root, {"poem": "Not the lane's\n"})
    for wrong, why in [
        ({"line": 42}, 'Comment 2 is about "poem", line 42, but the diff'),
        ({"side": "before"}, "has no such line"),
        ({"path": "README.md"}, "has no lines of that file"),
        ({"path": "../../README.md"}, "has no lines of that file"),
        ({"path": "/etc"}, "has no lines of that file"),
        ({"text": " "}, "comments.1.text"),
        ({"commit": elsewhere}, "not the hash of one of this lane's commits"),
        ({"commit": "HEAD"}, "not the hash of one of this lane's commits"),
        ({"diffId": work.changes()["uncommitted"]["diffId"]}, "Only what is committed"),
    ]:
        assert why in desk.refusal("work.review", work.chat, comments=[good, good | wrong])
    assert "needs a comment or a note" in desk.refusal("work.review", work.chat)
    assert "needs the member role" in teammate(desk, Role.VIEWER).refusal("work.review", work.chat, comments=[good])
    assert (work.messages(), work.changes()["lastReview"]) == ([], None)


@pytest.mark.parametrize("update", ["rebase", "merge", "rewritten base"])
def test_changes_since_a_review_leave_out_what_came_from_the_base(work, desk, update):
    work.commit({"poem": POEM.replace("line 5\n", "five\n"), "read": "Seen\n"})
    assert not work.changes(sinceReview=True)["isSinceReview"]
    desk.call("lanes.markReviewed", work.lane)
    assert work.since_review() == {}

    old_base = head(desk.root)
    commit_files(desk.root, {"poem": POEM.replace("line 30\n", "thirty\n"), "theirs": "Base\n"})
    if update == "rewritten base":
        git(desk.root, "reset", "-q", "--soft", f"{old_base}~")
        git(desk.root, "commit", "-qm", "Squashed")
    git(work.folder, *(("merge", "-q", "main") if update == "merge" else ("rebase", "-q", "--onto", "main", old_base)))
    assert work.since_review() == {}
    work.commit({"poem": (work.folder / "poem").read_text().replace("five", "FIVE")})
    assert work.since_review() == {"poem": ["-five", "+FIVE"]}

    assert teammate(desk, Role.MEMBER).call("lanes.listChanges", work.lane)["lastReview"] is None


def test_a_file_that_conflicted_with_the_new_base_has_the_lanes_whole_change(work, desk):
    work.commit({"poem": POEM.replace("line 5\n", "five\n"), "old": "mine\n", "read": "Seen\n"})
    desk.call("lanes.markReviewed", work.lane)
    theirs = POEM.replace("line 5\n", "V\n").replace("line 30\n", "thirty\n")
    commit_files(desk.root, {"poem": theirs, "old": "theirs\n"})
    git(work.folder, "reset", "-q", "--hard", "main")
    work.commit({"poem": theirs.replace("V\n", "V, five\n"), "read": "Seen\nNew\n"})
    assert work.changes(sinceReview=True)["conflicts"] == ["old", "poem"]
    assert work.since_review() == {"poem": ["-V", "+V, five"], "read": ["+New"]}
