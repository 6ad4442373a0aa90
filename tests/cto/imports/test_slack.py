import json
import zipfile

import pytest

from adeproj.cli import memory
from adeproj.core.errors import Refusal
from cto.memory.transfer import import_files
from cto.memory.transfer.slack import archive

DAY = "café/2024-05-06.json"
POSTS = [
    {"ts": "1715000000.1", "user": "U1", "subtype": "channel_join", "text": "<@U1> has joined the channel"},
    {
        "ts": "1715000001.1",
        "user": "U1",
        "text": "<!here> ask <@U2> in <#C1> if a &lt; b &amp;&amp; <mailto:a@b.c|a@b.c>",
    },
    {"ts": "1715000002.1", "thread_ts": "1715000002.1", "user": "U1", "text": "See <https://example.com/x|the plan>"},
    {"ts": "1715000003.1", "subtype": "bot_message", "username": "CI", "attachments": [{"text": "Build failed"}]},
    {"ts": "1715000004.1", "user": "U2", "text": "Deployed"},
    {"ts": "1715000005.1", "user": "U1", "bot_id": "B9", "files": [{"name": "a.png"}], "attachments": [{"text": "Ad"}]},
]
REPLY = {"ts": "1715100000.1", "thread_ts": "1715000002.1", "user": "U9", "user_profile": {"real_name": "Guest"}}
FILES = {
    "users.json": [
        {"id": "U1", "name": "lead", "profile": {"real_name": "Team Lead"}},
        {"id": "U2", "name": "deployer", "is_bot": True},
    ],
    "channels.json": [{"id": "C1", "name": "café"}, {"id": "C2", "name": "pay", "is_private": True}],
    "groups.json": [{"id": "G1", "name": "board"}],
    DAY: POSTS,
    "café/2024-05-07.json": [REPLY | {"text": "Agreed"}],
    **{f"{name}/2024-05-06.json": [REPLY | {"text": "Private"}] for name in ("pay", "board", "D1")},
}


def zipped(tmp_path, files, top="", method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(tmp_path / "slack.zip", "w", method) as file:
        for name, content in files.items():
            file.writestr(top + name, content if isinstance(content, str) else json.dumps(content))
    return tmp_path / "slack.zip"


def test_public_channels_are_read_as_people_saw_them(tmp_path):
    messages = import_files.read(zipped(tmp_path, FILES)).messages
    assert [(each.conversation, each.author, each.text) for each in messages] == [
        ("#café", "Team Lead", "@here ask @deployer in #café if a < b && a@b.c"),
        ("#café thread 1715000002.1", "Team Lead", "See the plan (https://example.com/x)"),
        ("#café", "CI (bot)", "Build failed"),
        ("#café", "deployer (bot)", "Deployed"),
        ("#café", "Team Lead", "[file: a.png]"),
        ("#café thread 1715000002.1", "Guest", "Agreed"),
    ]
    assert messages[0].at.isoformat() == "2024-05-06T12:53:21.100000+00:00"


def test_an_export_that_was_unpacked_or_zipped_again_reads_the_same(tmp_path):
    clean = import_files.read(zipped(tmp_path, FILES)).messages
    resaved = {name.replace("é", "e\u0301"): "\ufeff" + json.dumps(content) for name, content in FILES.items()}
    again = zipped(tmp_path, resaved, top="export/")
    with zipfile.ZipFile(again) as file:
        file.extractall(tmp_path)
    assert import_files.read(again).messages == import_files.read(tmp_path / "export").messages == clean


def test_a_later_export_adds_only_what_is_new_even_if_a_message_was_edited(member, tmp_path, capsys):
    memory.import_into(member, [zipped(tmp_path, FILES)])
    later = [POSTS[1] | {"text": "Edited"}, POSTS[1] | {"ts": "1715000009.1"}]
    memory.import_into(member, [zipped(tmp_path, FILES | {DAY: later})])
    said = capsys.readouterr().out
    assert "6 added" in said and "1 added" in said and "1 were imported before in other words" in said


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ({"notes.json": []}, "is not a Slack export"),
        (FILES | {DAY: "[{"}, "2024-05-06.json: this is not JSON"),
        (FILES | {DAY: [{"ts": "soon"}]}, "2024-05-06.json: 0.ts"),
        (FILES | {DAY: " " * 3000}, "2024-05-06.json: this is larger than"),
        (FILES | {DAY: [{}] * 200}, "more than 100 values"),
        (FILES | {f"café/2020-01-0{day}.json": "[]" + " " * 1900 for day in range(5)}, "unpacks to more than"),
    ],
)
def test_a_bad_or_huge_export_is_refused_with_the_cause(tmp_path, monkeypatch, files, problem):
    for name, limit in {"LARGEST_FILE": 2000, "LARGEST_EXPORT": 8000, "MOST_VALUES": 100}.items():
        monkeypatch.setattr(archive, name, limit)
    with pytest.raises(Refusal, match=problem):
        import_files.read(zipped(tmp_path, files))


def test_a_zip_that_is_cut_off_or_cannot_be_bounded_is_refused(tmp_path):
    file = zipped(tmp_path, FILES, method=zipfile.ZIP_BZIP2)
    with pytest.raises(Refusal, match="Unpack it"):
        import_files.read(file)
    file.write_bytes(file.read_bytes()[:500])
    with pytest.raises(Refusal, match="was cut off"):
        import_files.read(file)
