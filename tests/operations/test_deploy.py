import contextlib
import json
import os
import re
import socket
import ssl
import subprocess
import sys
from pathlib import Path

import httpx
from websockets.sync.client import connect

from tests.support.model_server import Reply
from tests.support.personal import Personal, picture, upload
from tests.support.product import free_port, press_on
from tests.support.services import find_program
from tests.support.socket_client import Socket
from tests.support.waiting import until

ROOT = Path(__file__).parents[2]
TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


class SocketAt(Socket):
    def __init__(self, address, **options):
        self._opening, self._checked = connect(address, proxy=None, **options), set()


@contextlib.contextmanager
def nginx(folder, port, plain_port, upstream_port):
    """The recipe, with only its name, ports and certificate filled in. Yields what trusts that certificate."""
    program = find_program("nginx", "apt-get install nginx-light, or brew install nginx", ["/usr/sbin"])
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "privkey.pem"]
    name = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost", "-out", "fullchain.pem"]
    subprocess.run(["openssl", "req", "-x509", *key, *name], cwd=folder, check=True, capture_output=True)
    recipe = (ROOT / "deploy/nginx.conf").read_text() + (ROOT / "deploy/nginx-previews.conf").read_text()
    for blank, value in {
        "listen 80": f"listen 127.0.0.1:{plain_port}",
        "listen 443": f"listen 127.0.0.1:{port}",
        "127.0.0.1:8787": f"127.0.0.1:{upstream_port}",
        "https://ade.example.com": f"https://localhost:{port}",
        "ade.example.com": "localhost",
        "ade-previews.example": "previews.localhost",
        "/previews-": "/",
        "/etc/ssl/adeproj": str(folder),
    }.items():
        recipe = recipe.replace(blank, value)
    paths = "".join(f"{each}_temp_path {folder / each};" for each in TEMPORARY)
    user = "user root;" if os.geteuid() == 0 else ""  # nobody else may enter the test's folder
    main = f"daemon off; master_process off; {user} pid nginx.pid; events {{}} http {{ {paths}\n{recipe} }}"
    (folder / "nginx.conf").write_text(main)

    def listens():
        assert process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            until(listens, "nginx listens")
            yield ssl.create_default_context(cafile=folder / "fullchain.pem")
        finally:
            process.terminate()


def guess_a_code(client, url):
    form = {"code": "000000", "csrfmiddlewaretoken": client.get("/pair").cookies["ade_csrf"]}
    return client.post("/pair", data=form, headers={"Origin": url, "X-Forwarded-For": "192.0.2.1"}).status_code


def test_the_nginx_recipe_carries_a_browser(new_product, model, tmp_path):
    port, plain_port = free_port(), free_port()
    url = f"https://localhost:{port}"
    product = new_product(ADE_PUBLIC_URL=url).start()  # which has found /healthz on loopback
    chat = Personal(product)
    with (
        nginx(tmp_path, port, plain_port, product.port) as trust,
        httpx.Client(base_url=url, verify=trust, trust_env=False, timeout=60) as browser,
    ):
        plain = httpx.get(f"http://127.0.0.1:{plain_port}/cto", trust_env=False)
        assert (plain.status_code, plain.headers["Location"]) == (308, f"{url}/cto")

        link = re.search(r"https://\S+/sign-in/\S+", product.run("user", "link").stdout)[0]
        signed_in = browser.post(link, data=press_on(browser.get(link).text), headers={"Origin": url})
        assert all(cookie.secure for cookie in signed_in.cookies.jar) and "ade_session" in signed_in.cookies
        page = browser.get("/chats")
        assert (page.status_code, page.headers["Strict-Transport-Security"]) == (200, "max-age=31536000")
        assert "Strict-Transport-Security" not in product.http.get("/healthz").headers

        def post(action, args, **headers):
            headers = {"Origin": url, "X-CSRFToken": browser.cookies["ade_csrf"]} | headers
            return browser.post(f"/api/v1/commands/personalChats.{action}", json={"args": args}, headers=headers)

        assert post("list", {}).status_code == 200
        assert post("list", {}, **{"X-CSRFToken": ""}).status_code == 403
        assert post("list", {}, Origin="https://other.example.com").status_code == 403

        large = picture().ljust(10 * 2**20, b"\0")
        saved = post("saveTempAttachment", upload(large, "large.png")).json()["result"]
        assert browser.get(f"/api/v1/attachments/{re.search('[0-9a-f-]{36}', saved['path'])[0]}").content == large

        cookie = {"Cookie": f"ade_session={browser.cookies['ade_session']}"}
        address = f"wss://localhost:{port}/sync"
        with SocketAt(address, ssl=trust, origin=url, additional_headers=cookie) as sync:
            sync.send("hello", {"auth": {"kind": "session"}})
            assert sync.frame("hello_ok", "hello_error")["type"] == "hello_ok"
            sync.send("chat_subscribe", {"sessionId": chat.session_id, "chatScope": "personal"})
            assert sync.frame("chat_subscribe", "error")["type"] == "chat_subscribe"
            model.on("Hello", Reply("The first half", hold=(hold := model.hold())))
            assert post("send", {"sessionId": chat.session_id, "text": "Hello"}).json()["ok"]
            until(lambda: "The first half" in json.dumps(sync.receive("chat_event")), "the open answer arrives")
            hold.set()

        if sys.platform == "linux":  # where loopback has a second address
            elsewhere = httpx.HTTPTransport(verify=trust, local_address="127.0.0.2")
            with httpx.Client(base_url=url, transport=elsewhere, trust_env=False) as guesser:
                assert [guess_a_code(guesser, url) for _ in range(6)] == [403] * 5 + [429]
            assert guess_a_code(browser, url) == 403


def test_the_deployment_checks_are_clean(tmp_path):
    url = "https://ade.example.com"
    env = {"PATH": os.defpath, "HOME": str(tmp_path), "ADE_HOME": str(tmp_path), "ADE_PUBLIC_URL": url}
    command = [sys.executable, ROOT / "manage.py", "check", "--deploy", "--fail-level", "WARNING"]
    checked = subprocess.run(command, env=env, text=True, capture_output=True)
    assert (checked.returncode, checked.stderr) == (0, "")
