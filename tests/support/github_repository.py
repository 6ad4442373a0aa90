"""A repository of the mock GitHub: its settings, pull requests and merges, on a real bare repository."""

import itertools
import subprocess
from collections import defaultdict

from tests.support.repos import branches, git, make_remote

OWNER = "token-owner"
_SETTINGS = {"merge": "allow_merge_commit", "squash": "allow_squash_merge", "rebase": "allow_rebase_merge"}
_METHOD_NAMES = {"merge": "Merge commits", "squash": "Squash merges", "rebase": "Rebase merges"}
_REVIEW_STATES = {"APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED"}
_ids = itertools.count(1000)


class ApiError(Exception):
    def __init__(self, status, message, errors=None, **headers):
        body = {"message": message} | ({"errors": errors} if errors else {})
        self.reply = status, body, {name.replace("_", "-"): str(each) for name, each in headers.items()}


def invalid(message):
    return ApiError(422, "Validation Failed", [{"resource": "PullRequest", "code": "custom", "message": message}])


def user(login):
    return {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}


class Repository:
    def __init__(self, site, name):
        self.site = site
        self.name = name
        self.url = f"{site.url}/{name}.git"
        (site.folder / name).parent.mkdir(parents=True, exist_ok=True)
        self.folder = make_remote(site.folder / f"{name}.git")
        git(self.folder, "config", "receive.hideRefs", "refs/pull")
        self.pulls = []
        self.writes = []
        self.answered = []
        self.failures = []
        """What the next requests get, in place of their answers."""
        self.lost_answers = 0
        """So many writes are carried out, and then answered with 502."""
        self.settings = dict.fromkeys(_SETTINGS.values(), True)
        self.rules = []
        """Of every branch. With None, the repository's plan has no rulesets."""
        self.protects_linear_history = False
        """By a classic branch protection, which is not among the rules."""
        self.queue_method = None
        """Such as "squash", if the base branches have a merge queue."""
        self.queue = []
        self.removals = {}
        self.permissions = None
        """Those of a fine-grained token, such as {"contents": "write"}. A classic token has all."""
        self.hides_check_runs = False
        self.collaborators = {OWNER: "admin"}
        self.check_runs = defaultdict(list)
        self.statuses = defaultdict(list)
        self.logs = {}
        self.reviews = defaultdict(list)
        self.line_comments = defaultdict(list)
        self.comments = defaultdict(list)
        self._forks = {}

    @property
    def branches(self):
        return branches(self.folder)

    def take(self, root, remote="origin"):
        """Become a remote of this checkout, with its main branch."""
        git(root, "remote", "add", remote, self.url)
        git(self.folder, "fetch", "-q", root, "main:main")
        git(root, "update-ref", f"refs/remotes/{remote}/main", "main")
        return self

    def allow_only(self, *methods):
        self.settings = {setting: method in methods for method, setting in _SETTINGS.items()}

    def open(self, head, base="main", title="A change", **more):
        """Open a pull request. Its head is a branch, or `owner:branch` of a fork."""
        number = len(self.pulls) + 1
        owner, _, branch = head.rpartition(":")
        if any(
            each["state"] == "open" and (each["head"]["ref"], each["base"]["ref"]) == (branch, base)
            for each in self.pulls
        ):
            raise invalid(f"A pull request already exists for {head}.")
        self._forks[number] = self._holder_of(owner, branch)
        about = {"number": number, "title": title, "state": "open", "merged_at": None, "merge_commit_sha": "f" * 40}
        where = {
            "head": {"ref": branch, "sha": "0" * 40},
            "base": {"ref": base},
            "html_url": f"{self.url[:-4]}/pull/{number}",
            "node_id": f"{self.name}#{number}",
        }
        self.pulls.append(about | where | {"user": user(OWNER), "draft": False} | more)
        return self.pull(number)

    def open_checked(self, head, base, **more):
        """Open one as the API does, which refuses what makes no sense."""
        owner, _, branch = head.rpartition(":")
        holder = self._holder_of(owner, branch)
        for field, exists in (("head", branch in holder.branches), ("base", base in self.branches)):
            if not exists:
                raise ApiError(
                    422, "Validation Failed", [{"resource": "PullRequest", "field": field, "code": "invalid"}]
                )
        if holder is self and not git(self.folder, "rev-list", f"{base}..{branch}"):
            raise invalid(f"No commits between {base} and {branch}")
        return self.open(head, base, **more)

    def pull(self, number):
        if not 0 < int(number) <= len(self.pulls):
            raise ApiError(404, "Not Found")
        pull = self.pulls[int(number) - 1]
        holder = self._forks[pull["number"]]
        tip = holder.branches.get(pull["head"]["ref"]) if pull["state"] == "open" else None
        if tip not in (None, pull["head"]["sha"]):
            with self.site.lock:
                git(self.folder, "fetch", "-q", holder.folder, f"+{pull['head']['ref']}:refs/pull/{number}/head")
                pull["head"]["sha"] = git(self.folder, "rev-parse", f"refs/pull/{number}/head")
        return pull

    def update(self, number, base=None, **changes):
        pull = self.pull(number)
        if base:
            if pull["state"] != "open":
                raise invalid("Cannot change the base branch of a closed pull request.")
            if base not in self.branches:
                raise invalid(f"Proposed base branch '{base}' was not found")
            pull["base"] = {"ref": base}
        pull.update(changes)
        if pull["state"] != "open" and pull["number"] in self.queue:
            self.queue.remove(pull["number"])
        return pull

    def merge(self, number, sha=None, merge_method="merge"):
        """Merge a pull request, or refuse as the API does."""
        pull = self.pull(number)
        if merge_method not in _SETTINGS:
            raise ApiError(422, f'Invalid request. {merge_method} is not a member of ["merge", "squash", "rebase"].')
        if pull["state"] != "open":
            raise ApiError(405, "Pull Request is not mergeable")
        if sha not in (None, pull["head"]["sha"]):
            raise ApiError(409, "Head branch was modified. Review and try the merge again.")
        if pull["draft"]:
            raise ApiError(405, "Pull Request is still a draft")
        if self.queue_method:
            raise ApiError(405, "Repository rule violations found\n\nChanges must be made through the merge queue\n\n")
        if not self._allows(merge_method):
            raise ApiError(405, f"{_METHOD_NAMES[merge_method]} are not allowed on this repository.")
        return self._merge(pull, merge_method)

    def enqueue(self, number, expected_head):
        """Add a pull request to the merge queue, and return why it can't join, if that is so."""
        pull = self.pull(number)
        problems = {
            "No merge queue found for the base branch": not self.queue_method,
            "Pull request is closed": pull["state"] != "open",
            "Pull request is in draft": pull["draft"],
            "Pull request is already in the queue": number in self.queue,
            "Expected head oid does not match the head of the pull request": expected_head
            not in (None, pull["head"]["sha"]),
        }
        if not (problem := next((text for text, holds in problems.items() if holds), None)):
            self.queue.append(number)
        return problem

    def run_queue(self):
        while self.queue:
            number = self.queue.pop(0)
            self.removals[number] = "MERGED"
            self._merge(self.pull(number), self.queue_method)

    def drop_from_queue(self, number, reason="FAILED_CHECKS"):
        self.queue.remove(number)
        self.removals[number] = reason

    def add_job(self, commit, name, conclusion, log=None):
        """Add a job of GitHub Actions, which is a check run too. With no log, its log has expired."""
        job = {"id": next(_ids), "name": name, "conclusion": conclusion, "app": {"slug": "github-actions"}}
        self.check_runs[commit].append(job)
        if log is not None:
            self.logs[job["id"]] = log
        return job

    def comment(self, number, login, body):
        return self._add(self.comments, number, login, body=body)

    def comment_on_line(self, number, login, body, path, line, **more):
        return self._add(self.line_comments, number, login, body=body, path=path, line=line, **more)

    def review(self, number, login, state, body=""):
        return self._add(self.reviews, number, login, body=body, state=state)

    def review_checked(self, number, event, body="", commit_id=None):
        """Review one as the token's owner."""
        if event != "COMMENT" and self.pull(number)["user"]["login"] == OWNER:
            verb = "approve" if event == "APPROVE" else "request changes on"
            raise ApiError(422, "Unprocessable Entity", [f"Can not {verb} your own pull request"])
        return self.review(number, OWNER, _REVIEW_STATES[event], body) | {"commit_id": commit_id}

    def _add(self, lists, number, login, **fields):
        # Anyone in the organization is a MEMBER, even with no right to write.
        entry = {"id": next(_ids), "user": user(login), "author_association": "MEMBER", **fields}
        lists[self.pull(number)["number"]].append(entry)
        return entry

    def _holder_of(self, owner, branch):
        theirs = (each for name, each in reversed(self.site.repositories.items()) if name.startswith(f"{owner}/"))
        if self.name.startswith(f"{owner}/") or not owner:
            return self
        return next((each for each in theirs if branch in each.branches), self)

    def _allows(self, method):
        rules = {rule["type"]: rule.get("parameters", {}) for rule in self.rules or ()}
        is_linear = self.protects_linear_history or "required_linear_history" in rules
        is_listed = method in rules.get("pull_request", {}).get("allowed_merge_methods", _SETTINGS)
        return self.settings[_SETTINGS[method]] and is_listed and not (is_linear and method == "merge")

    def _merge(self, pull, method):
        head = pull["head"]["sha"]
        base = pull["base"]["ref"]
        try:
            tree = git(self.folder, "merge-tree", "--write-tree", base, head)
        except subprocess.CalledProcessError:
            raise ApiError(405, "Pull Request is not mergeable") from None
        if method == "rebase":
            merged = self._rebased(head, base)
        else:
            parents = ["-p", base, *(["-p", head] if method == "merge" else [])]
            merged = git(self.folder, "commit-tree", *parents, "-m", pull["title"], tree)
        git(self.folder, "update-ref", f"refs/heads/{base}", merged)
        pull.update(state="closed", merged_at="2030-01-01T00:00:00Z", merge_commit_sha=merged)
        return {"sha": merged, "merged": True, "message": "Pull Request successfully merged"}

    def _rebased(self, head, base):
        """Copy each commit onto the base. GitHub makes new commits even where it could fast-forward."""
        scratch = self.site.folder / f"rebase-{next(_ids)}"
        git(self.folder, "worktree", "add", "-q", "--detach", scratch, head)
        try:
            git(scratch, "-c", "user.name=GitHub", "rebase", "-q", "--force-rebase", base)
            return git(scratch, "rev-parse", "HEAD")
        except subprocess.CalledProcessError:
            raise ApiError(405, "This branch can't be rebased") from None
        finally:
            git(self.folder, "worktree", "remove", "--force", scratch)
