import pytest
from django.test import Client

from cto.mirror.sync import folder_of
from cto.models import Fact


@pytest.fixture
def overtaken(call):
    """A fact as someone saw it, before another corrected it."""
    fact_id = call("cto.saveMemory", fact="We ship on Mondays")["id"]
    call("cto.correctFact", factId=fact_id, text="We ship on Fridays", baseText="We ship on Mondays")
    return fact_id


def test_a_change_to_a_fact_that_has_changed_is_refused_with_its_new_wording(call, overtaken):
    seen = "We ship on Mondays"
    refusals = [
        call("cto.correctFact", factId=overtaken, text="We ship daily", baseText=seen),
        call("cto.pinFact", factId=overtaken, baseText=seen),
        call("cto.archiveFacts", factIds=[overtaken], baseTexts=[seen]),
    ]
    assert set(refusals) == {"owner has changed this fact meanwhile. It now reads: “We ship on Fridays”"}
    assert list(Fact.objects.values_list("text", "pinned", "archived_because")) == [("We ship on Fridays", False, "")]
    assert call("cto.correctFact", factId=overtaken, text="We ship on Fridays", baseText=seen) == {"revision": None}


def test_with_no_base_a_correction_wins_and_the_other_wording_is_archived(call, overtaken):
    assert call("cto.correctFact", factId=overtaken, text="We ship daily")["revision"]
    assert call("cto.searchMemory", query="Fridays")["rows"][0]["supersededBy"] == "We ship daily"


def test_pinning_does_not_bring_back_a_fact_that_another_has_removed(call, overtaken):
    call("cto.archiveFacts", factIds=[overtaken], baseTexts=["We ship on Fridays"])
    assert "archived meanwhile" in call("cto.pinFact", factId=overtaken, baseText="We ship on Fridays")


def test_two_rewordings_in_the_editor_are_both_kept(call):
    opened = call("cto.updateMemory", memory="## Facts\n- We ship on Mondays")
    for day in ("Fridays", "Sundays"):
        call("cto.updateMemory", memory=f"## Facts\n- We ship on {day}", baseRevision=opened["revision"])
    assert [fact["text"][11:] for fact in call("cto.listFacts")["facts"]] == ["Sundays", "Fridays"]


def test_only_a_setting_that_both_changed_is_a_conflict(call):
    call("cto.updateIdentity", patch={"name": "Ada", "communicationStyle": {"verbosity": "concise"}})
    assert "name meanwhile. It is now: “Ada”" in call("cto.updateIdentity", patch={"name": "Bo"}, base={"name": "CTO"})
    style = [{"communicationStyle": {"verbosity": value}} for value in ("detailed", "adaptive")]
    assert "verbosity" in call("cto.updateIdentity", patch=style[0], base=style[1])
    saved = call("cto.updateIdentity", patch={"persona": "Dry"}, base={"persona": ""})["identity"]
    assert (saved["name"], saved["persona"]) == ("Ada", "Dry")


def test_an_editors_old_copy_of_the_identity_undoes_no_newer_change(call, project):
    call("cto.getState")
    file = folder_of(project) / "identity.yaml"
    held = file.read_text()
    version = call("cto.updateIdentity", patch={"persona": "Dry"})["identity"]["version"]
    file.write_text(held.replace("name: CTO", "name: Ada"))
    state = call("cto.getState")
    assert (state["identity"]["persona"], "name: Ada" in file.read_text()) == ("Dry", True)
    assert f"set version to {version}" in state["mirrorProblems"][0]
    file.write_text(file.read_text().replace("version: 1", f"version: {version}"))
    assert call("cto.getState")["identity"]["name"] == "Ada"


def test_the_admin_shows_the_other_wording_and_saves_on_the_second_press(owner, overtaken):
    client = Client()
    client.force_login(owner, "django.contrib.auth.backends.ModelBackend")
    address = f"/admin/cto/fact/{overtaken}/change/"
    inlines = {"revisions-TOTAL_FORMS": 0, "revisions-INITIAL_FORMS": 0}
    page = client.post(address, {"text": "We ship daily", "initial-text": "We ship on Mondays", **inlines}).text
    assert ("meanwhile, to “We ship on Fridays”" in page, "We ship daily" in page) == (True, True)
    assert 'name="initial-text" value="We ship on Fridays"' in page
    assert Fact.objects.get().text == "We ship on Fridays"
    client.post(address, {"text": "We ship daily", "initial-text": "We ship on Fridays", **inlines})
    assert Fact.objects.get().text == "We ship daily"


def test_an_agents_newer_state_is_not_overwritten(call):
    key = call("agents.create", name="Billing", scope="invoices")["id"]
    call("agents.update", id=key, state="March is billed", base={"state": ""})
    assert "March is billed" in call("agents.update", id=key, state="Nothing yet", base={"state": ""})
