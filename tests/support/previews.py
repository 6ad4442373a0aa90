"""A lane whose preview runs `preview_app.py`, and a browser's part in reaching it."""

import re
import socket
import sys
from pathlib import Path
from urllib.parse import urlsplit

import httpx
from websockets.sync.client import connect

from tests.support.product import NO_CERTIFICATES, press_on
from tests.support.repos import commit_files
from tests.support.waiting import until

RUN_COMMAND = f"{sys.executable} app.py"
FROM_OWN_PAGE = {"Sec-Fetch-Site": "same-origin"}


def new_shop(product):
    """Return a project that has the app and its run command."""
    cto = product.new_project()
    commit_files(cto.root, {"app.py": Path(__file__).with_name("preview_app.py").read_text()})
    cto.call("previews.setCommand", {"runCommand": RUN_COMMAND})
    return cto


class LanePreview:
    def __init__(self, cto, name="Checkout"):
        self.cto = cto
        self.lane_id = cto.call("lanes.create", {"name": name})["laneId"]

    def call(self, action):
        return self.cto.call(f"previews.{action}", {"laneId": self.lane_id})

    def start(self):
        self.call("start")
        until(lambda: self.call("get")["status"] != "starting", "the app answers")
        state = self.call("get")
        assert state["status"] == "running", state
        self.open_path = state["openPath"]
        return self


class Guest:
    """A signed-in client. Like a browser, it takes every name below `localhost` for the loopback."""

    def __init__(self, product, user="owner"):
        self._product = product
        self.server = httpx.Client(base_url=product.url, trust_env=False, verify=NO_CERTIFICATES)
        link = re.search(r"/sign-in/\S+", product.cli("user", "link", user))[0]
        self.server.post(link, data=press_on(self.server.get(link).text))

    def ticket_for(self, preview):
        return urlsplit(self.open(preview, "yes").headers["Location"])

    def open(self, preview, allowlist):
        """Press Open, in a browser that has found out whether it enforces the allowlist."""
        return self.server.get(preview.open_path, params={"allowlist": allowlist}, headers=FROM_OWN_PAGE)

    def at(self, host):
        options = {"trust_env": False, "verify": NO_CERTIFICATES, "timeout": 30}
        return httpx.Client(base_url=self._product.url, headers={"Host": host}, **options)

    def enter(self, preview):
        """Return a client of the preview that has been let in."""
        ticket = self.ticket_for(preview)
        self.host = ticket.netloc
        with self.at(self.host) as entrance:
            self.cookie = entrance.get(f"{ticket.path}?{ticket.query}").headers["Set-Cookie"].partition(";")[0]
        app = self.at(self.host)
        app.headers["Cookie"] = self.cookie
        return app

    def socket(self, **options):
        options = {"origin": f"http://{self.host}", "additional_headers": {"Cookie": self.cookie}, **options}
        line = socket.create_connection(("127.0.0.1", self._product.port))
        return connect(f"ws://{self.host}/socket", sock=line, **options)

    def sign_out(self):
        self.server.post("/sign-out", data={"csrfmiddlewaretoken": self.server.cookies["ade_csrf"]})
