"""Variables, secrets, copied files and services, in lanes and checks."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adeproj.chat.transcript.masked_events import MaskedEvents
from adeproj.core.masking.values import SecretMask
from adeproj.providers.events import Text
from tests.support.environments import accept
from tests.support.model_server import Reply
from tests.support.product import ALPHA, CLAUDE, CODEX, OPENCODE
from tests.support.repos import commit_files
from tests.support.services import find_program
from tests.support.waiting import until
from tests.support.work import Worker, commits, runs

SECRET = "plum-tree-orchard"
RUNTIMES = pytest.mark.parametrize("selection", [ALPHA, CLAUDE, CODEX, OPENCODE], ids=lambda each: each["provider"])


def output_of(chat, model, command):
    model.on(cue := f"Run command {len(model.requests)}.", runs(command))
    return chat.events("tool_result", chat.say(cue))[0]["result"]


@RUNTIMES
def test_an_agent_has_the_variables_and_secrets_and_no_secret_is_stored(cto, model, selection):
    cto.call("work.setSecret", {"name": "SHOP_TOKEN", "value": SECRET})
    accept(cto, testCommand="true", variables={"SHOP_MODE": "test", "ANTHROPIC_BASE_URL": "http://nowhere.test"})
    chat = cto.new_chat(selection, permissionMode="full-auto")
    model.on(
        "Show them", runs('echo "$SHOP_MODE $SHOP_TOKEN ${#SHOP_TOKEN}"'), Reply(["It is plum-t", "ree-orchard, pl"])
    )
    turn = chat.say("Show them.")
    assert f"test [masked] {len(SECRET)}" in chat.events("tool_result", turn)[0]["result"]
    assert chat.answer(turn) == "It is [masked], pl"
    assert SECRET not in str(chat.envelopes())
    assert selection != ALPHA or SECRET not in model.turns("Show them")[-1].text


def test_a_secret_is_masked_in_a_trial_a_check_and_a_diff_and_kept_from_the_cto(cto, model):
    state = cto.call("work.setSecret", {"name": "SHOP_TOKEN", "value": SECRET})
    assert state["secrets"] == ["SHOP_TOKEN"]
    assert accept(cto, testCommand="echo It is $SHOP_TOKEN")["output"].endswith("It is [masked]\n")
    model.on("Leak it", runs(commits("$SHOP_TOKEN").replace("-qm 'Set", "-qm 'Put")))
    worker = Worker.spawn(cto, "Leak it.")
    worker.verdict()
    proof = worker.proof()
    assert (proof["results"][0]["output"], "+[masked]" in proof["diff"]["patch"]) == ("It is [masked]\n", True)
    cto.settle()
    assert output_of(cto, model, 'echo "[$SHOP_TOKEN]"') == "[]\n"
    assert not any(SECRET.encode() in file.read_bytes() for file in cto.product.home.glob("ade.sqlite3*"))
    assert cto.call("work.setSecret", {"name": "SHOP_TOKEN", "value": None})["secrets"] == []


def test_a_variable_takes_effect_only_inside_the_sandbox(cto, model, tmp_path):
    """With these, the loader writes a file for each program that starts. In a sandbox, the folder is absent."""
    variables = {"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": f"{tmp_path}/loaded"}
    assert accept(cto, setupCommand="mkdir -p ~/.cache/a", testCommand=":", variables=variables)["status"] == "green"
    model.on("Count", runs(commits(1)))
    assert Worker.spawn(cto, "Count.", checks=[{"kind": "command", "command": "true"}]).verdict()["stage"] == "verified"
    assert list(tmp_path.iterdir()) == []


def test_a_coloured_secret_is_masked_while_it_is_printed(cto):
    cto.call("work.setSecret", {"name": "SHOP_TOKEN", "value": SECRET})
    cto.call(
        "work.acceptEnvironment", {"testCommand": r'printf "It is ${SHOP_TOKEN:0:4}\e[0m${SHOP_TOKEN:4}.\n"; sleep 60'}
    )
    shown = until(lambda: (text := cto.call("work.getEnvironment")["output"]).endswith(".\n") and text, "it shows")
    cto.call("work.dismissEnvironment")
    assert shown.endswith("It is [masked].\n")


def test_a_changed_variable_reaches_a_warm_runtime(cto, model):
    chat = cto.new_chat(CLAUDE, permissionMode="full-auto")
    for mode in ("one", "two"):
        accept(cto, testCommand="true", variables={"SHOP_MODE": mode})
        assert output_of(chat, model, "echo $SHOP_MODE").strip() == mode


@pytest.mark.parametrize(
    ("action", "args", "cause"),
    [
        ("work.acceptEnvironment", {"variables": {"PATH": "/"}}, "The sandbox sets PATH itself."),
        ("work.acceptEnvironment", {"variables": {"A B": "1"}}, "is not a variable's name"),
        ("work.acceptEnvironment", {"copiedFiles": ["../.env"]}, "is not a file within the project"),
        ("work.acceptEnvironment", {"copiedFiles": ["README.md"]}, "git does not ignore README.md"),
        ("work.acceptEnvironment", {"copiedFiles": ["link"]}, "no plain file of that name"),
        ("work.acceptEnvironment", {"services": [{"name": "mysql"}]}, "needs a command"),
        ("work.acceptEnvironment", {"hosts": ["https://a.test/"]}, "is not a host"),
        ("work.setSecret", {"name": "PIN", "value": "1"}, "A secret needs 6 characters"),
    ],
)
def test_a_bad_setting_is_refused_and_nothing_is_saved(embedded, action, args, cause):
    cto = embedded.new_project()
    (cto.root / "link").symlink_to("/etc/passwd")
    assert cause in cto.refusal(action, args | ({"testCommand": "true"} if "name" not in args else {}))
    assert cto.call("work.getSettings")["testCommand"] == ""


def test_only_the_named_ignored_files_are_copied(cto, model):
    commit_files(cto.root, {".gitignore": ".env*\n", ".env": "real", "config/.env.test": "for tests"})
    test = "cat config/.env.test && ! test -e .env"
    assert accept(cto, testCommand=test, copiedFiles=["config/.env.test"])["status"] == "green"
    model.on("Read it", runs(f"{test} && {commits(1)}"))
    worker = Worker.spawn(cto, "Read it.")
    assert worker.verdict()["stage"] == "verified"
    assert worker.events("tool_result")[0]["result"] == "for tests"


def test_each_lane_and_check_has_a_postgresql_of_its_own(cto, model):
    find_program("psql", "apt-get install postgresql")
    service = {"name": "postgres", "variables": {"POSTGRES_USER": "shop", "POSTGRES_DB": "orders"}}
    sql = "psql -h localhost -U shop orders -Atc"
    settings = {
        "setupCommand": f"{sql} 'CREATE TABLE bells AS SELECT 1 AS size'",
        "testCommand": f"test $({sql} 'SELECT count(*) FROM bells') = 1",
    }
    tried = accept(cto, services=[service], **settings)
    assert tried["status"] == "green", tried
    model.on(
        "Add a bell",
        runs(f"{sql} 'INSERT INTO bells VALUES (2)'"),
        runs(f"{sql} 'SELECT sum(size) FROM bells' && {commits(1)}"),
    )
    worker = Worker.spawn(cto, "Add a bell.")
    assert worker.verdict()["stage"] == "verified"
    assert worker.events("tool_result")[1]["result"] == "3\n"


@RUNTIMES
def test_an_agent_reaches_a_service_by_its_name(cto, model, selection):
    find_program("redis-server", "apt-get install redis-server")
    accept(cto, testCommand="true", services=[{"name": "redis"}])
    chat = cto.new_chat(selection, permissionMode="full-auto")
    assert "PONG" in output_of(chat, model, "redis-cli -h redis ping")


def test_a_service_ends_with_its_check_and_one_that_fails_is_named(cto):
    site = {"name": "site", "port": 8123, "command": "python3 -m http.server $PORT --directory $DATA --cgi"}
    assert accept(cto, testCommand="curl -sf localhost:8123", services=[site])["status"] == "green"
    until(lambda: "8123 --directory" not in cto.product.command_lines(), "the service ends")
    tried = accept(cto, services=[site | {"command": "echo No licence; exit 1"}])
    assert (tried["status"], tried["cause"]) == ("broken", "The service site did not start. No licence")


@given(st.lists(st.sampled_from(["ab", "a", "b", "abab-key", "-key", " ", "key"])), st.lists(st.integers(0, 40)))
def test_however_a_text_is_split_it_is_masked_as_a_whole(parts, cuts):
    mask, text = SecretMask(["abab-key", "b-keyab"]), "".join(parts)
    masked, places = MaskedEvents(mask), [0, *sorted(cuts), len(text) + 40]
    deltas = [Text(item_id="a", text=text[start:end]) for start, end in zip(places, places[1:], strict=False)]  # noqa: RUF007
    events = [*(event for delta in deltas for event in masked.take(delta)), *masked.release()]
    assert "".join(event.text for event in events) == mask.apply(text)


def test_a_secret_is_masked_in_the_forms_that_programs_print():
    mask = SecretMask(["postgres://shop:long-password@db/x", 'first line\nsecond "line"'])
    printed = 'password=long-password second "line" first line\\nsecond \\"line\\"'
    assert mask.apply(printed) == "password=[masked] [masked] [masked]"
