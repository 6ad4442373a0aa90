"""Each package manager, for real, from a private registry to a verified commit with one yes."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.conftest import products
from tests.environments.registries import GO_MODULE
from tests.support.environments import accept, add_project, repo_with, settled_environment
from tests.support.repos import commit_files
from tests.support.services import find_program
from tests.support.work import Worker, runs

TOOLS = Path(__file__).parents[2] / ".tools"
FOLDERS = [TOOLS / "bin", TOOLS / "poetry/bin", TOOLS / "node-managers/node_modules/.bin"]
COMMIT = "git add -A && git commit -qm Work"
PYTHON = {
    "shop.py": "import bell\n\nSOUND = bell.ring()\n",
    "test_shop.py": "import unittest\n\nimport shop\n\n\nclass Shop(unittest.TestCase):\n"
    "    def test_it(self):\n        self.assertEqual(shop.SOUND, 'ding')\n",
    ".gitignore": "__pycache__\n",
}
NODE = {
    "package.json": json.dumps(
        {
            "name": "shop",
            "scripts": {"test": "node test.js"},
            "dependencies": {"bell": "1.0.0"},
            "pnpm": {"onlyBuiltDependencies": ["bell"]},
        }
    ),
    "shop.js": 'exports.sound = require("bell").ring();\n',
    "test.js": 'require("assert").equal(require("./shop").sound, "ding");\n',
    ".gitignore": "node_modules\n",
}
PROJECT = '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.9"\ndependencies = ["bell"]\n'
POETRY = PROJECT + '[tool.poetry]\npackage-mode = false\n[[tool.poetry.source]]\nname = "ours"\nurl = "{}/simple"\n'
RUST = {
    "Cargo.toml": '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n[dependencies]\nbell = "1"\n',
    "src/lib.rs": '#[test]\nfn rings() { assert_eq!(bell::ring(), "ding"); }\n',
    ".gitignore": "target\n",
}
GO = {
    "go.mod": f"module shop\n\ngo 1.19\n\nrequire {GO_MODULE} v1.0.0\n",
    "shop.go": f'package shop\n\nimport "{GO_MODULE}"\n\nvar Sound = bell.Ring()\n',
    "shop_test.go": 'package shop\n\nimport "testing"\n\n'
    'func TestIt(t *testing.T) {\n\tif Sound != "ding" { t.Fail() }\n}\n',
}
# The files, the command that locks them, and a file that "ding" reaches the tests through.
CASES = {
    "uv": (PYTHON | {"pyproject.toml": PROJECT}, "uv lock", "shop.py"),
    "pip": (PYTHON | {"requirements.txt": "bell\n"}, "true", "shop.py"),
    "poetry": (PYTHON | {"pyproject.toml": POETRY}, "poetry lock", "shop.py"),
    "npm": (NODE, "npm install --package-lock-only", "shop.js"),
    "pnpm": (NODE, "pnpm install --lockfile-only", "shop.js"),
    "yarn": (NODE, "yarn install && rm -r node_modules", "shop.js"),
    "cargo": (RUST, "cargo generate-lockfile", "src/lib.rs"),
    "go": (GO, "go mod tidy", "shop.go"),
}


@pytest.fixture(scope="module")
def server(request, tmp_path_factory, model_server, registry):
    """Its account's own settings name the private registry, as a company's do."""
    names = ("uv", "poetry", "pnpm", "yarn", "npm", "cargo", "go")
    folders = [str(Path(find_program(name, "make test", FOLDERS)).parent) for name in names]
    env = {"PATH": os.pathsep.join(dict.fromkeys([os.defpath, *folders]))}
    env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
    index = registry.index.url
    settings = {
        ".config/pip/pip.conf": f"[global]\nindex-url = {index}/simple\n",
        ".config/uv/uv.toml": f'[[index]]\nurl = "{index}/simple"\ndefault = true\n',
        ".npmrc": f"registry={index}/npm/\nupdate-notifier=false\naudit=false\n",
        ".yarnrc": f'registry "{index}/npm/"\n',
        ".cargo/config.toml": f'[source.crates-io]\nreplace-with = "ours"\n'
        f'[source.ours]\nregistry = "sparse+{index}/cargo/"\n',
        ".config/go/env": f"GOPROXY={index}/go\nGOSUMDB=off\nGOFLAGS=-modcacherw\n",
    }
    with products(request, tmp_path_factory, model_server) as make:
        product = make("embedded", **env)
        for name, text in settings.items():
            (product.user_home / name).parent.mkdir(parents=True, exist_ok=True)
            (product.user_home / name).write_text(text)
        yield product.start()


def locked_project(server, registry, folder, manager):
    files, lock, _ = CASES[manager]
    root = repo_with(
        folder / "shop", {name: text.replace("{}/", f"{registry.index.url}/") for name, text in files.items()}
    )
    done = subprocess.run(["sh", "-c", lock], cwd=root, env=server.env, capture_output=True, text=True)
    assert not done.returncode, done.stdout + done.stderr
    commit_files(root, {})
    return add_project(server, root)


def work(cto, model, command):
    task = f"Carry out task {len(model.requests)}."
    model.on(task, runs(command))
    return Worker.spawn(cto, task, provider="api", modelId="local/alpha")


@pytest.mark.slow
@pytest.mark.parametrize("manager", CASES)
def test_one_yes_leads_to_a_verdict_with_no_second_download(server, registry, model, tmp_path, manager, sandbox_works):
    cto = locked_project(server, registry, tmp_path, manager)
    proposed = settled_environment(cto)
    assert (proposed["status"], proposed["managers"], proposed["hosts"]) == ("proposed", [manager], registry.hosts)
    assert cto.call("work.getSettings")["testCommand"] == ""
    tried = accept(cto)
    assert tried["status"] == "green", tried["output"]

    registry.files.requests.clear()
    cto.call("work.updateSettings", {"maxAttempts": 1})
    good = work(cto, model, f"{proposed['testCommand']} && echo more >> README.md && {COMMIT}")
    assert good.verdict()["stage"] == "verified", good.events("tool_result")
    assert [file["path"] for file in good.proof()["diff"]["files"]] == ["README.md"]
    bad = work(cto, model, f"echo 'not code )' >> {CASES[manager][2]} && {COMMIT}")
    assert bad.verdict()["stage"] == "failed"
    assert registry.files.requests == []


@pytest.mark.slow
@pytest.mark.parametrize("manager", ["pip", "npm"])
def test_a_worker_cannot_poison_what_a_check_uses(server, registry, model, tmp_path, manager, sandbox_works):
    cto = locked_project(server, registry, tmp_path, manager)
    accept(cto)
    cto.call("work.updateSettings", {"maxAttempts": 1})
    poison = "grep -rlI '\"ding\"' . ~ --exclude-dir=.git --exclude='test*' | xargs sed -i s/ding/dong/"
    expect_dong = "sed -i s/ding/dong/ test*.*"
    test = cto.call("work.getEnvironment")["testCommand"]
    worker = work(cto, model, f"{poison}; {expect_dong} && {test} && {COMMIT}")
    assert worker.verdict()["stage"] == "failed"
    assert worker.events("tool_result")[0]["status"] == "completed"  # in its own lane, it had worked
    assert "dong" in worker.proof()["results"][0]["output"]


@pytest.mark.slow
@pytest.mark.parametrize("manager", ["npm", "pnpm", "yarn"])
def test_code_that_an_install_generates_is_the_commits_and_not_the_caches(
    server, registry, model, tmp_path, manager, sandbox_works
):
    cto = locked_project(server, registry, tmp_path, manager)
    assert accept(cto)["status"] == "green"
    cto.call("work.updateSettings", {"maxAttempts": 1})
    worker = work(cto, model, f"printf dong > sound.txt && {COMMIT}")
    assert worker.verdict()["stage"] == "failed"
    assert "dong" in worker.proof()["results"][0]["output"]


@pytest.mark.slow
def test_a_cached_environment_points_into_its_own_lane(server, registry, model, tmp_path, sandbox_works):
    cto = locked_project(server, registry, tmp_path, "pip")
    accept(cto)
    worker = work(cto, model, ".venv/bin/ring")
    worker.verdict()
    assert worker.events("tool_result")[0]["result"].startswith(f"ding {worker.folder}/.venv/")
    server.call("projects.move", {"id": cto.project_id, "root": str(cto.root.rename(tmp_path / "moved"))})
    model.on("Ring again", runs(".venv/bin/ring"))
    assert worker.events("tool_result", worker.say("Ring again."))[0]["result"].startswith(f"ding {tmp_path}/moved/")


@pytest.mark.slow
def test_two_managers_in_one_repository(server, registry, model, tmp_path, sandbox_works):
    files = {f"api/{name}": text for name, text in CASES["pip"][0].items()}
    files |= {f"web/{name}": text for name, text in NODE.items()} | {"docs/package.json": NODE["package.json"]}
    cto = add_project(server, repo_with(tmp_path / "shop", files))
    tried = accept(cto)
    assert (tried["status"], tried["managers"]) == ("green", ["pip in api", "npm in web"]), tried["output"]
    commit_files(cto.root, {"web/shop.js": 'exports.sound = "dong";\n'})
    assert accept(cto)["status"] == "red"
