import json
import subprocess

from tests.support.waiting import until


def test_ade_linear_connects_reads_writes_and_starts_work(embedded, model, workspace):
    cto, (issue,) = embedded.new_project().open(), workspace.issues
    workspace.add_issue("Bells \x1b[2J", team="OPS")

    def ade(*args):
        return embedded.cli("linear", *args, "--project", str(cto.root))

    command = [embedded.program, "linear", "connect"]
    connected = subprocess.run(
        command, input=workspace.key, env=embedded.env, cwd=cto.root, text=True, capture_output=True
    )
    assert connected.stdout.strip() == ade("status") == "Connected to Bike shop as Key holder."
    assert ade("search", "--team", "ops", "--state", "unstarted").split() == ["OPS-1", "Next", "Bells", "[2J"]
    assert json.loads(ade("search", "the", "total", "--json"))["issues"][0]["id"] == issue["id"]
    assert ("checkout-1  Checkout" in ade("names", "projects"), "Bug" in ade("names", "labels")) == (True, True)
    for write in (("move", "started"), ("assign", "me"), ("label", "Bug"), ("comment", "On it")):
        assert ade(write[0], "ENG-1", write[1]).startswith("Done")
    assert all(part in ade("show", "ENG-1") for part in ("Doing", "Key holder · No priority · Bug", "On it"))
    assert "Assigned\nENG-1" in ade("view")
    ade("label", "ENG-1", "Bug", "--remove")
    ade("assign", "ENG-1", "none")
    assert (issue["labels"]["nodes"], issue["assignee"]) == ([], None)
    workspace.failures += [("Issue", (400, {"errors": [{"message": "No \x1b]0;title\x07"}]}, {}))]
    command = [embedded.program, "linear", "show", "ENG-1"]
    refused = subprocess.run(command, env=embedded.env, cwd=cto.root, text=True, capture_output=True)
    assert (refused.returncode, refused.stderr.split()[-2:]) == (1, ["No", "]0;title"])
    assert "Mend the total" in ade("start", "ENG-1")
    until(lambda: model.turns("Linear issue ENG-1") and workspace.attachments, "the server takes it up")
    assert ade("disconnect") == "Not connected."
