"""Starts the app, if there is one, and asks it for a URL or takes a browser through it.

It runs in the sandbox, as the app's parent, since only so do the two share a loopback. Its text is handed to Python,
so it imports nothing of the server's. It reads its plan from stdin, and leaves its report in the home.
"""

import base64
import json
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from playwright.sync_api import Page

REPORT = "ade-visit.json"
LONGEST_BODY = 2 * 1024 * 1024
Json = dict[str, Any]


class AppDidNotStart(Exception):
    pass


class BadStatus(Exception):
    def __init__(self, status: int) -> None:
        super().__init__(f"The page answered with status {status}.")
        self.status = status


def main() -> None:
    plan = json.load(sys.stdin)
    visit = _walk if plan["steps"] else _get
    try:
        with _site(plan) as root:
            report = visit(plan, root)
    except AppDidNotStart as error:
        report = {"trouble": "app", "error": str(error)}
    Path.home().joinpath(REPORT).write_text(json.dumps(report, ensure_ascii=False), "utf-8", errors="replace")


@contextmanager
def _site(plan: Json) -> Iterator[str]:
    if not plan["serve"]:
        yield plan["root"]
        return
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    env = os.environ | {"PORT": str(port)}
    app = subprocess.Popen(plan["serve"], env=env, stdin=subprocess.DEVNULL, start_new_session=True)
    try:
        _wait_for(app, port, plan["start_seconds"])
        yield f"http://localhost:{port}"  # by name, since some apps listen on ::1 alone
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(app.pid, signal.SIGKILL)


def _wait_for(app: "subprocess.Popen[bytes]", port: int, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while app.poll() is None:
        with suppress(OSError), socket.create_connection(("localhost", port), timeout=1):
            return
        if time.monotonic() > deadline:
            raise AppDidNotStart(f"it did not listen on $PORT within {seconds} s")
        time.sleep(0.05)
    raise AppDidNotStart(f"it exited with status {app.returncode} before it listened on $PORT")


def _get(plan: Json, root: str) -> Json:
    import httpx  # noqa: PLC0415

    way: Json = {"trust_env": False} if plan["serve"] else {"proxy": plan["proxy"]}
    options = way | {"timeout": plan["load_seconds"]}
    try:
        with httpx.stream("GET", root + plan["path"], follow_redirects=True, **options) as response:
            body = bytearray()
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) >= LONGEST_BODY:
                    break
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        return {"trouble": "unreachable", "error": str(error) or type(error).__name__}
    text = body[:LONGEST_BODY].decode(errors="replace")
    return {"status": response.status_code, "headers": dict(response.headers), "body": text}


def _walk(plan: Json, root: str) -> Json:
    from playwright.sync_api import Error, ProxySettings, sync_playwright  # noqa: PLC0415

    bypass = "localhost,127.0.0.1" if plan["serve"] else None
    proxy = ProxySettings(server=plan["proxy"], bypass=bypass) if plan["proxy"] else None
    with sync_playwright() as playwright:
        try:
            page = playwright.chromium.launch(executable_path=plan["browser"], proxy=proxy).new_page()
        except Error as error:
            return {"trouble": "browser", "error": error.message}
        page.set_default_timeout(plan["step_seconds"] * 1000)
        page.set_default_navigation_timeout(plan["load_seconds"] * 1000)
        page.on("pageerror", lambda error: _note(f"The page threw: {error.message}"))
        page.on("console", lambda message: _note(f"Console: {message.text}") if message.type == "error" else None)
        report: Json = {"steps_done": 0}
        try:
            for step in plan["steps"]:
                _take(page, root, **step)
                report["steps_done"] += 1
        except BadStatus as error:
            report |= {"trouble": "step", "error": str(error), "status": error.status}
        except Error as error:
            is_unreachable = "net::ERR_" in error.message or not report["steps_done"]
            report |= {"trouble": "unreachable" if is_unreachable else "step", "error": error.message}
        with suppress(Error):  # a page that has crashed or hangs gives neither
            report["screenshot"] = base64.b64encode(page.screenshot(timeout=plan["load_seconds"] * 1000)).decode()
            report["body"] = page.locator("body").inner_text()[:LONGEST_BODY]
        return report


def _take(page: "Page", root: str, action: str, target: str, value: str) -> None:
    match action:
        case "goto":
            if (response := page.goto(root + target)) and response.status >= 400:
                raise BadStatus(response.status)
        case "click":
            page.locator(target).click()
        case "fill":
            page.locator(target).fill(value)
        case "press" if target:
            page.locator(target).press(value)
        case "press":
            page.keyboard.press(value)
        case "expect":
            page.locator(target or "body").get_by_text(value).filter(visible=True).first.wait_for()
        case _:
            raise ValueError(f"No step is called {action}.")


def _note(line: str) -> None:
    sys.stderr.write(f"{line}\n")


if __name__ == "__main__":
    main()
