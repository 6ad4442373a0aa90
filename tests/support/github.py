"""A GitHub on loopback: the REST API for pull requests and checks, and git over HTTP, on real bare repositories."""

import base64
import hashlib
import json
import os
import re
import subprocess
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.support.repos import branches, git, make_remote

TOKEN = "dummy-github-token"
PAGE = 2  # whatever is asked for, so that every list has pages


class ApiError(Exception):
    def __init__(self, status, message, **headers):
        self.reply = status, {"message": message}, {name.replace("_", "-"): str(each) for name, each in headers.items()}


class Repository:
    def __init__(self, site, name):
        self.name, self.url = name, f"{site.url}/{name}.git"
        (site.folder / name).parent.mkdir(parents=True, exist_ok=True)
        self.folder = make_remote(site.folder / f"{name}.git")
        self.pulls, self.writes, self.failures = [], [], []
        self.check_runs, self.statuses, self.answered = defaultdict(list), defaultdict(list), []
        self.hides_check_runs = False

    @property
    def branches(self):
        return branches(self.folder)

    def take(self, root, remote="origin"):
        """Become a remote of this checkout, with its main branch."""
        git(root, "remote", "add", remote, self.url)
        git(self.folder, "fetch", "-q", root, "main:main")
        git(root, "update-ref", f"refs/remotes/{remote}/main", "main")
        return self

    def open(self, head, base="main", title="A change", **more):
        number, branch = len(self.pulls) + 1, head.rpartition(":")[2]
        if any(pull["state"] == "open" and pull["head"]["ref"] == branch for pull in self.pulls):
            raise ApiError(422, "Validation Failed")
        about = {"number": number, "title": title, "state": "open", "merged_at": None, "merge_commit_sha": "f" * 40}
        where = {
            "head": {"ref": branch, "sha": "0" * 40},
            "base": {"ref": base},
            "html_url": f"{self.url[:-4]}/pull/{number}",
        }
        self.pulls.append(about | where | {"user": {"login": "token-owner"}} | more)
        return self.pull(number)

    def pull(self, number):
        if not 0 < int(number) <= len(self.pulls):
            raise ApiError(404, "Not Found")
        pull = self.pulls[int(number) - 1]
        pull["head"]["sha"] = self.branches.get(pull["head"]["ref"], pull["head"]["sha"])
        return pull

    def merge(self, number, sha=None, merge_method="merge"):
        pull = self.pull(number)
        head, base = pull["head"]["sha"], pull["base"]["ref"]
        if sha not in (None, head):
            raise ApiError(409, "Head branch was modified. Review and try the merge again.")
        parents = ["-p", base, *(["-p", head] if merge_method == "merge" else [])]
        tree = git(self.folder, "merge-tree", "--write-tree", base, head)
        merged = git(self.folder, "commit-tree", *parents, "-m", pull["title"], tree)
        git(self.folder, "update-ref", f"refs/heads/{base}", merged)
        pull.update(state="closed", merged_at="2030-01-01T00:00:00Z", merge_commit_sha=merged)
        return {"sha": merged, "merged": True}

    def read(self, parts, query, accept):
        """What it gives, and the key under which a list is wrapped."""
        match parts:
            case ["pulls"]:
                pulls = [self.pull(number) for number in range(len(self.pulls), 0, -1)]
                wanted = query.get("head", "").rpartition(":")[2]
                in_state = [pull for pull in pulls if query.get("state", "open") in ("all", pull["state"])]
                return [pull for pull in in_state if wanted in ("", pull["head"]["ref"])], None
            case ["pulls", number] if accept.endswith("diff"):
                return git(
                    self.folder, "diff", f"{(pull := self.pull(number))['base']['ref']}...{pull['head']['sha']}"
                ), None
            case ["pulls", number]:
                return self.pull(number), None
            case ["commits", _, "check-runs"] if self.hides_check_runs:
                raise ApiError(403, "Resource not accessible by personal access token")
            case ["commits", sha, "check-runs"]:
                return self.check_runs[sha], "check_runs"
            case ["actions", "runs"]:
                return self.check_runs[query["head_sha"]], "workflow_runs"
            case ["commits", sha, "status"]:
                return self.statuses[sha], "statuses"
        raise ApiError(404, "Not Found")

    def write(self, method, parts, body):
        match [method, *parts]:
            case ["POST", "pulls"]:
                reply = self.open(**body)
            case ["PATCH", "pulls", number]:
                (reply := self.pull(number)).update(body)
            case ["PUT", "pulls", number, "merge"]:
                reply = self.merge(number, **body)
            case ["POST", "issues", number, "comments"] | ["POST", "pulls", number, "reviews" | "requested_reviewers"]:
                reply = {"number": self.pull(number)["number"]}
            case _:
                raise ApiError(404, "Not Found")
        self.writes.append((f"{method} {'/'.join(parts)}", body))
        return reply


class GitHubSite(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.folder, self.repositories = f"http://127.0.0.1:{self.server_port}", folder, {}
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *failure):
        self.shutdown()
        self.server_close()

    def new_repository(self, owner="team"):
        name = f"{owner}/shop-{len(self.repositories) + 1}"
        return self.repositories.setdefault(name, Repository(self, name))


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_GET(self):
        address, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("content-length", 0)))
        if not (found := re.fullmatch(r"/api/v3/repos/([^/]+/[^/]+)/(.*)", address.path)):
            return self._git(address, body)
        repository = self.server.repositories[found[1]]
        try:
            status, reply, headers = self._api(repository, found[2].split("/"), dict(parse_qsl(address.query)), body)
        except ApiError as error:
            status, reply, headers = error.reply
        data = reply.encode() if isinstance(reply, str) else json.dumps(reply).encode()
        headers["etag"] = f'"{hashlib.sha256(data).hexdigest()}"'
        if self.headers.get("if-none-match") == headers["etag"]:
            status, data = 304, b""
        repository.answered.append(status)
        return self._send(status, headers, data)

    do_POST = do_PATCH = do_PUT = do_GET

    def _api(self, repository, parts, query, body):
        if not self.headers.get("authorization", "").startswith(f"Bearer {TOKEN}"):
            raise ApiError(401, "Bad credentials")
        if repository.failures:
            raise repository.failures.pop(0)
        if self.command != "GET":
            return 200, repository.write(self.command, parts, json.loads(body)), {}
        reply, key = repository.read(parts, query, self.headers["accept"])
        if not isinstance(reply, list):
            return 200, reply, {}
        end = (page := int(query.get("page", 1))) * PAGE
        following = f"{self.server.url}{urlsplit(self.path).path}?{urlencode(query | {'page': page + 1})}"
        items, links = reply[end - PAGE : end], {"link": f'<{following}>; rel="next"'} if len(reply) > end else {}
        return 200, {key: items} if key else items, links

    def _git(self, address, body):
        login = base64.b64decode(self.headers.get("authorization", "").removeprefix("Basic ")).decode()
        if not login.startswith(f"x-access-token:{TOKEN}"):
            return self._send(401, {"www-authenticate": "Basic"}, b"")
        env = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.server.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "token-owner",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": address.path,
            "QUERY_STRING": address.query,
            "CONTENT_TYPE": self.headers.get("content-type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("content-encoding", ""),
        }
        output = subprocess.run(["git", "http-backend"], env=env, input=body, capture_output=True).stdout
        head, _, data = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return self._send(int(headers.pop("Status", "200")[:3]), headers, data)

    def _send(self, status, headers, data):
        self.send_response(status)
        for name, value in (headers | {"content-length": str(len(data))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)
