"""The routes of the mock GitHub's REST and GraphQL APIs, and the permission that each needs of a fine-grained token."""

from urllib.parse import unquote

from tests.support.github_repository import OWNER, ApiError, invalid
from tests.support.repos import git

FORBIDDEN = "Resource not accessible by personal access token"


class Redirect(str):
    """An address, which is answered with 302."""


def check_permission(repository, method, parts):
    if parts[-1:] == ["check-runs"] and (repository.hides_check_runs or repository.permissions is not None):
        raise ApiError(403, FORBIDDEN, x_accepted_github_permissions="checks=read")
    match parts:
        case ["pulls", _, "merge"]:
            name = "contents"
        case ["pulls" | "issues", *_]:
            name = "pull_requests"
        case ["actions", *_]:
            name = "actions"
        case ["commits", _, "status"]:
            name = "statuses"
        case _:
            return  # every token may read metadata
    level = "read" if method == "GET" else "write"
    if not _may(repository, name, level):
        raise ApiError(403, FORBIDDEN, x_accepted_github_permissions=f"{name}={level}")


def read(repository, parts, query, accept):
    """Return what it gives, and the key under which a list is wrapped."""
    match parts:
        case ["pulls", *rest]:
            return _read_pulls(repository, rest, query, accept), None
        case ["actions", *rest]:
            return _read_actions(repository, rest, query)
        case ["commits", sha, "check-runs"]:
            return repository.check_runs[sha], "check_runs"
        case ["commits", sha, "status"]:
            return repository.statuses[sha], "statuses"
    return _read_repository(repository, parts), None


def write(repository, method, parts, body):
    match [method, *parts]:
        case ["POST", "pulls"]:
            status, reply = 201, repository.open_checked(**body)
        case ["PATCH", "pulls", number]:
            status, reply = 200, repository.update(number, **body)
        case ["PUT", "pulls", number, "merge"]:
            status, reply = 200, repository.merge(number, **body)
        case ["POST", "issues", number, "comments"]:
            if not body["body"].strip():
                raise invalid("Body cannot be blank")
            status, reply = 201, repository.comment(number, OWNER, body["body"])
        case ["POST", "pulls", number, "reviews"]:
            status, reply = 200, repository.review_checked(number, **body)
        case ["POST", "pulls", number, "requested_reviewers"]:
            if not set(body["reviewers"]) <= set(repository.collaborators):
                raise ApiError(422, "Reviews may only be requested from collaborators.")
            status, reply = 201, repository.pull(number)
        case _:
            raise ApiError(404, "Not Found")
    repository.writes.append((f"{method} {'/'.join(parts)}", body))
    return status, reply


def repository_named_in(variables):
    return variables["id"].partition("#")[0] if "id" in variables else f"{variables['owner']}/{variables['name']}"


def graphql(repository, query, variables):
    """Answer the query for a pull request's place in the merge queue, or the mutation that adds it."""
    if "enqueuePullRequest" in query:
        return _enqueue(repository, int(variables["id"].partition("#")[2]), variables["commit"])
    pull = repository.pull(variables["number"])
    method = repository.queue_method
    reason = repository.removals.get(pull["number"])
    described = {
        "id": pull["node_id"],
        "state": "MERGED" if pull["merged_at"] else pull["state"].upper(),
        "isMergeQueueEnabled": bool(method),
        "isInMergeQueue": pull["number"] in repository.queue,
        "mergeQueue": method and {"configuration": {"mergeMethod": method.upper()}},
        "timelineItems": {"nodes": [{"reason": reason}] if reason else []},
    }
    return {"data": {"repository": {"pullRequest": described}}}


def _enqueue(repository, number, commit):
    if not _may(repository, "contents", "write"):
        error = {"type": "FORBIDDEN", "message": FORBIDDEN}
    elif problem := repository.enqueue(number, commit):
        error = {"type": "UNPROCESSABLE", "message": problem}
    else:
        repository.writes.append((f"enqueue {number}", {"expectedHeadOid": commit}))
        return {"data": {"enqueuePullRequest": {"mergeQueueEntry": {"id": f"entry-{number}"}}}}
    return {"data": {"enqueuePullRequest": None}, "errors": [error]}


def _may(repository, name, level):
    return repository.permissions is None or repository.permissions.get(name) in (level, "write")


def _read_repository(repository, parts):
    match parts:
        case []:
            shown = repository.settings if _may(repository, "contents", "write") else {}
            return {"full_name": repository.name, "default_branch": "main", **shown}
        case ["rules", "branches", _]:
            if repository.rules is None:
                raise ApiError(403, "Upgrade to GitHub Pro or make this repository public to enable this feature.")
            return repository.rules
        case ["collaborators", login, "permission"]:
            role = repository.collaborators.get(unquote(login), "none")
            return {"permission": {"maintain": "write", "triage": "read"}.get(role, role), "role_name": role}
        case ["issues", number, "comments"]:
            return repository.comments[repository.pull(number)["number"]]
    raise ApiError(404, "Not Found")


def _read_pulls(repository, parts, query, accept):
    match parts:
        case []:
            pulls = [repository.pull(number) for number in range(len(repository.pulls), 0, -1)]
            return [pull for pull in pulls if _is_wanted(pull, query)]
        case [number] if accept.endswith("diff"):
            pull = repository.pull(number)
            return git(repository.folder, "diff", f"{pull['base']['ref']}...{pull['head']['sha']}")
        case [number]:
            return repository.pull(number)
        case [number, "reviews"]:
            return repository.reviews[repository.pull(number)["number"]]
        case [number, "comments"]:
            return repository.line_comments[repository.pull(number)["number"]]
    raise ApiError(404, "Not Found")


def _is_wanted(pull, query):
    return (
        query.get("state", "open") in ("all", pull["state"])
        and query.get("head", "").rpartition(":")[2] in ("", pull["head"]["ref"])
        and query.get("base") in (None, pull["base"]["ref"])
    )


def _read_actions(repository, parts, query):
    """Answer for GitHub Actions, in which each check run is a workflow run with one job. Their ids differ."""
    match parts:
        case ["runs"]:
            jobs = repository.check_runs[query["head_sha"]]
            return [job | ({"id": -job["id"]} if "id" in job else {}) for job in jobs], "workflow_runs"
        case ["runs", run_id, "jobs"]:
            jobs = (job for each in repository.check_runs.values() for job in each)
            return [job for job in jobs if job.get("id") == -int(run_id)], "jobs"
        case ["jobs", job_id, "logs"] if int(job_id) in repository.logs:
            return Redirect(repository.site.storage.offer(repository.logs[int(job_id)])), None
        case ["jobs", _, "logs"]:
            raise ApiError(410, "Gone")
    raise ApiError(404, "Not Found")
