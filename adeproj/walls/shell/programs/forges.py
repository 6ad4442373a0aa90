"""What `gh` and `glab` would write, and to whose repository."""

import re
from collections.abc import Iterator

from adeproj.walls.shell.call import Call, Options, split_options
from adeproj.walls.shell.paths import in_lane
from adeproj.walls.shell.reading import Finding, Rule
from adeproj.walls.shell.words import is_literal

_VALUED = (
    "-R --repo -X --method -H --header -f --raw-field -F --field --input -q --jq -t --title -b --body --body-file "
    "-B --base --head -l --label -m --message --description --hostname --json"
)
_READS = re.compile(
    r"(search|status|browse|help|version|completion|config|alias)( .*)?|\S*|"
    r"\S+ (list|ls|view|status|diff|checks|checkout|clone|download|watch|get|trace|lint|verify|set-default)"
)
_ROUTINE = re.compile(
    r"(pr|mr|issue) (create|new|edit|update|comment|note|ready|close|reopen|review|develop)|"
    r"label (create|edit)|(run|ci) (rerun|retry|cancel)"
)
_HELD: dict[Rule, str] = {
    "credentials": r"(secret|variable|auth|token|(ssh|gpg|deploy)-key) .*|repo deploy-key",
    "drop-data": r".* (delete|delete-asset|archive)",
    "deploy": r"(pr|mr) merge|(workflow|ci) .*",
    "publish": r"(release|gist|snippet) .*|repo (create|edit|rename)",
}
_REPOSITORY_URL = re.compile(r"(https?://[^/]+/.+?)(/-)?/(pull|issues|merge_requests)/.*")


def findings(call: Call) -> Iterator[Finding]:
    options = split_options(call.args, _VALUED)
    action = " ".join(options.operands[:2])
    if options.operands[:1] == ["api"]:
        yield from _api(call, options)
    elif _ROUTINE.fullmatch(action):
        if not _is_own(call, options):
            yield call.finding("foreign-repository")
    elif not _READS.fullmatch(action):
        yield call.finding(
            next((rule for rule, pattern in _HELD.items() if re.fullmatch(pattern, action)), "foreign-repository")
        )


def _api(call: Call, options: Options) -> Iterator[Finding]:
    fields = options.values("-f --raw-field -F --field --input")
    method = (options.values("-X --method") or ["POST" if fields else "GET"])[-1].upper()
    endpoint = "".join(options.operands[1:2])
    if endpoint == "graphql":
        queries = [field for field in fields if field.startswith("query=")]
        if queries and all(re.match(r"query=\s*(query\b|\{)", query) and "mutation" not in query for query in queries):
            return
    routine = re.fullmatch(r"/?repos/([^/]+/[^/]+)/(pulls|issues)(/\d+(/comments(/\d+/replies)?)?)?", endpoint)
    if routine and method in ("POST", "PATCH") and _is_own(call, options, routine[1]):
        return
    if method not in ("GET", "HEAD"):
        yield call.finding("foreign-repository", "writes through the forge's API")


def _is_own(call: Call, options: Options, *named: str) -> bool:
    names = [name for name in named if name != "{owner}/{repo}"] + options.values("-R --repo")
    names += [found[1] for operand in options.operands if (found := _REPOSITORY_URL.fullmatch(operand))]
    names += [call.environment[name] for name in ("GH_REPO", "GITLAB_REPO") if name in call.environment]
    if not names:
        return in_lane(call.folder, call.scene) and not call.scene.has_foreign_remote()  # in a fork, gh picks that
    host = call.environment.get("GH_HOST") or ("github.com" if call.program == "gh" else "gitlab.com")
    return all(is_literal(name) and call.scene.is_own_repository(_address(name, host)) for name in names)


def _address(name: str, host: str) -> str:
    if ":" in name:
        return name
    names_host = name.count("/") > 1 and "." in name.partition("/")[0]
    return f"https://{name}" if names_host else f"https://{host}/{name}"
