"""The rows for npm, pnpm and yarn."""

import re
import shlex
from dataclasses import replace
from typing import Any

from adeproj.environments.detection import hosts
from adeproj.environments.detection.asking import ask
from adeproj.environments.detection.commands import joined
from adeproj.environments.detection.part import Part
from adeproj.environments.detection.source import Source, table
from adeproj.environments.detection.workflows import Job, runs_tests
from adeproj.environments.programs import is_installed

_LOCKFILES = ("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock")
_DOWNLOAD = re.compile(r"""\b(?:resolved"?:?|tarball:|repo:|resolution:) "?(?:[^\s"]*@)?(https?://[^\s"#,}]+)""")
_REGISTRY = re.compile(
    r"""^\s*"?(@[^:\s]+:)?(?:registry|npmRegistryServer)"?\s*[=:\s]\s*["']?(https?://[^\s"']+)""", re.M
)
# A dependency's install script may generate code from the repository's, so what the cache brought is built again.
_REBUILD = "(test ! -d node_modules || npm rebuild)"
# npm's record of what it has installed says whether any package has such a script.
_RUN_SCRIPTS = '(test "$(grep -c hasInstallScript node_modules/.package-lock.json)" = 0 || npm rebuild)'
_ON_PATH = "PATH=~/.local/bin:$PATH"
_COREPACK = "mkdir -p ~/.local/bin && corepack enable --install-directory ~/.local/bin {} && " + _ON_PATH


def npm(source: Source, jobs: list[Job]) -> Part:
    if source.has("package-lock.json") or source.has("npm-shrinkwrap.json"):
        # `npm ci` would throw away the folder that the cache has put there.
        setup = f"if [ -d node_modules ]; then npm install --no-save --no-audit && {_RUN_SCRIPTS}; else npm ci; fi"
    else:
        setup = f"{_REBUILD} && npm install --no-package-lock"
    return _part(source, jobs, "npm", setup, "npm test --workspaces --if-present")


def pnpm(source: Source, jobs: list[Job]) -> Part:
    lock = "--frozen-lockfile" if source.has("pnpm-lock.yaml") else "--no-lockfile"
    # Left to itself, it would put its store into the checkout, which in a sandbox is a file system of its own.
    store = "--store-dir ~/.local/share/pnpm/store"
    setup = f"pnpm install {lock} {store} && pnpm rebuild --recursive {store}"
    part = _part(source, jobs, "pnpm", setup, "pnpm --recursive --if-present test")
    pinned, own = _pinned_version(source), ask("pnpm", "--version")
    if pinned != own and pinned.partition(".")[0] == own.partition(".")[0]:
        # One major version reads the same lockfiles, so the server's own serves, and no other is downloaded.
        part.variables["NPM_CONFIG_MANAGE_PACKAGE_MANAGER_VERSIONS"] = "false"  # in lower case, scripts would lose it
    return part


def yarn(source: Source, jobs: list[Job]) -> Part:
    has_lock = source.has("yarn.lock")
    if "__metadata:" in source.text("yarn.lock") or source.has(".yarnrc.yml"):
        setup = "yarn install --immutable" if has_lock else "yarn install"
        return replace(_part(source, jobs, "yarn", setup, "yarn workspaces foreach --all run test"), installed="")
    # Version 1 stops at any tool that wants another Node, and as root it caches outside the home.
    options = f"{'--frozen-lockfile' if has_lock else '--no-lockfile'} --ignore-engines --cache-folder ~/.cache/yarn"
    return _part(source, jobs, "yarn", f"{_REBUILD} && yarn install {options}", "npm test --workspaces --if-present")


def uses(manager: str, lockfile: str, source: Source) -> bool:
    if not source.has("package.json"):
        return False
    return _pinned(source) == manager if _pinned(source) else source.has(lockfile)


def _pinned(source: Source) -> str:
    return str(source.json("package.json").get("packageManager", "")).partition("@")[0]


def _pinned_version(source: Source) -> str:
    return str(source.json("package.json").get("packageManager", "")).partition("@")[2].partition("+")[0]


def _part(source: Source, jobs: list[Job], manager: str, setup: str, test_of_workspaces: str) -> Part:
    manifest = source.json("package.json")
    part = Part(setup=setup, test=_test_command(manifest, jobs, manager), installed="node_modules")
    part.programs = ["node", manager]
    if not part.test and (manifest.get("workspaces") or source.yaml("pnpm-workspace.yaml").get("packages")):
        part.test = test_of_workspaces if source.mentions('"test":', "*/package.json") else ""
    if is_fetched := _needs_corepack(source, manager):
        part.setup, part.test = f"{_COREPACK.format(manager)} && {setup}", part.test and f"{_ON_PATH} && {part.test}"
        part.programs = ["node", "corepack"]
    if re.search(r"react-scripts test|vitest(?! run)", str(table(manifest, "scripts").get("test"))):
        part.variables["CI"] = "true"  # or it may wait for changes
    _add_registries(part, source, manager, is_fetched=is_fetched)
    part.notes += _note_on_version(source)
    return part


def _note_on_version(source: Source) -> list[str]:
    """Return a note if the project is made for a newer Node than the server's, which its tests may need."""
    in_ci = "\n".join(source.within("").text(name) for name in source.within("").find(".github/workflows/*"))
    named = [
        str(table(source.json("package.json"), "engines").get("node", "")),
        source.text(".nvmrc") or source.text(".node-version"),
        " ".join(re.findall(r"node(?:-version)?: *([^$#\n]*)", in_ci)),
    ]
    oldest = max(min(map(int, re.findall(r"(?<![\d.])\d{1,3}", text)), default=0) for text in named)
    own = re.match(r"v(\d+)", ask("node", "--version"))
    if own and int(own[1]) < oldest:
        return [f"The project is made for Node {oldest} or later, and the server has {own[1]}. Its tests may fail."]
    return []


def _needs_corepack(source: Source, manager: str) -> bool:
    """Whether the manager must be fetched by Node's own corepack, since the server lacks the one that is pinned."""
    if manager == "npm" or _pinned(source) != manager or not is_installed("corepack"):
        return False
    version = ask(manager, "--version")
    is_modern_yarn = manager == "yarn" and not _pinned_version(source).startswith("1.")
    return not version or (is_modern_yarn and version.startswith("1.") and "yarnPath" not in source.text(".yarnrc.yml"))


def _test_command(manifest: dict[str, Any], jobs: list[Job], program: str) -> str:
    scripts = {name: text for name, text in table(manifest, "scripts").items() if "no test specified" not in str(text)}
    ran = [[_script_in(words, scripts) for words in job.commands] for job in jobs]
    in_ci = [name for names in ran for name in names if name and runs_tests([name])]
    chosen = next((name for name in ("test", *in_ci, "test:unit", "test:ci") if name in scripts), None)
    if not chosen:
        return ""
    builds_itself = "build" in f"{scripts.get(f'pre{chosen}')} {scripts[chosen]}"
    is_built_first = any("build" in names and not set(names[names.index("build") :]).isdisjoint(in_ci) for names in ran)
    test = f"{program} test" if chosen == "test" else f"{program} run {shlex.quote(chosen)}"
    return joined(f"{program} run build" * (is_built_first and not builds_itself), test)


def _script_in(words: list[str], scripts: dict[str, Any]) -> str:
    named = [word for word in words[1:] if not word.startswith("-") and word != "run"]
    return named[0] if words[0] in ("npm", "pnpm", "yarn") and named and named[0] in scripts else ""


def _add_registries(part: Part, source: Source, manager: str, *, is_fetched: bool) -> None:
    configured = [
        found for name in (".npmrc", ".yarnrc", ".yarnrc.yml") for found in _REGISTRY.findall(source.text(name))
    ]
    registries = [address for _, address in configured]
    asked = (
        "yarn" if manager == "yarn" and is_installed("yarn") and not is_fetched else "npm"
    )  # pnpm reads npm's settings
    own = hosts.addresses_in(ask(asked, "config", "get", "registry") or ask(manager, "config", "get", "registry"))
    if all(scope for scope, _ in configured):
        registries = own + registries
        if own and own != hosts.addresses_in(ask(asked, "config", "get", "registry", plainly=True) or own[0]):
            for name in ("npm_config_registry", *(("YARN_NPM_REGISTRY_SERVER",) if manager == "yarn" else ())):
                part.pass_on(name, own[0])
    if is_fetched and registries:
        part.pass_on("COREPACK_NPM_REGISTRY", registries[0].rstrip("/"))
        if manager == "yarn" and not configured:
            part.pass_on("YARN_NPM_REGISTRY_SERVER", registries[0])
    manifest = source.json("package.json")
    needed = [*table(manifest, "dependencies"), *table(manifest, "devDependencies")]
    for registry in dict.fromkeys(registries):
        scope = next((scope.rstrip(":") for scope, address in configured if address == registry), "")
        name = next((name for name in needed if name.startswith(scope)), "npm").replace("/", "%2f")
        part.hosts += hosts.through_listing(
            f"{registry.rstrip('/')}/{name}",
            r'"tarball": ?"([^"]+)"',
            anywhere=source.is_vouched_for or registry in own,
        )
    part.hosts += hosts.hosts_of(address for name in _LOCKFILES for address in _DOWNLOAD.findall(source.text(name)))
