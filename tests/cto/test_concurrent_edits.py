import subprocess
import sys

from cto.memory.facts.document import MemoryDocument
from tests.support.waiting import until


def test_case_2_no_writer_loses_anothers_facts(product):
    cto = product.new_project()
    editor = cto.call("cto.getMemory")
    file = cto.root / ".ade/cto/MEMORY.md"
    held_by_hand = file.read_text()
    script = (
        "import django; django.setup()\n"
        "from cto import seats; from cto.memory.facts import services as facts\n"
        f"for n in range(25): facts.save_fact('{cto.project_id}', f'Process {{n}}', seats.BY_SERVER)"
    )
    env = product.env | {"DJANGO_SETTINGS_MODULE": "adeproj.settings"}
    with subprocess.Popen([sys.executable, "-c", script], env=env) as other:
        until(lambda: "Process 0" in file.read_text(), "the other process has begun")
        for number in range(25):
            cto.call("cto.saveMemory", {"fact": f"Server {number}"})
    assert other.returncode == 0
    file.write_text(f"{held_by_hand}- By hand\n")
    cto.call("cto.updateMemory", {"memory": f"{editor['memory']}- In the editor", "baseRevision": editor["revision"]})

    expected = {"By hand", "In the editor", *(f"{who} {n}" for who in ("Process", "Server") for n in range(25))}
    assert {fact["text"] for fact in cto.call("cto.listFacts")["facts"]} == expected
    assert set(MemoryDocument.parse(file.read_text()).facts) == expected
    found = cto.call("cto.searchMemory", {"query": "process server hand editor", "limit": 99})["rows"]
    assert {row["text"] for row in found} == expected
