"""The Preview tab, and what a hostile app can do in a real browser."""

import json
import re
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.visitor import sign_in_link
from tests.operations.test_deploy import nginx
from tests.support.outside_host import outside_host
from tests.support.previews import FROM_OWN_PAGE, RUN_COMMAND, LanePreview, new_shop
from tests.support.product import free_port
from tests.support.repos import commit_files

pytestmark = pytest.mark.usefixtures("sandbox_works")

SOCKET = """([url, message]) => new Promise((resolve) => {
  const socket = new WebSocket(url);
  socket.onopen = () => socket.send(message);
  socket.onmessage = ({ data }) => resolve(data);
  socket.onclose = socket.onerror = () => resolve("closed");
})"""
EVERY_WAY_OUT = Path(__file__).with_name("ways_out.js").read_text().partition("export default ")[2]
HELLO = json.dumps({"type": "hello", "payload": {"auth": {"kind": "session"}}})
READ = """(url) => fetch(url, { credentials: "include" }).then((reply) => reply.text(), () => "refused")"""
INSTALL = """async (url) => {
  await (await fetch(url)).text();  // so that the browser's cache has a copy to offer
  return navigator.serviceWorker.register(url, { updateViaCache: "all" }).then(() => "installed", () => "refused");
}"""
EMBED = """([tag, src]) => new Promise((resolve) => {
  const handlers = { onload: () => resolve("loaded"), onerror: () => resolve("refused") };
  document.body.append(Object.assign(document.createElement(tag), { src, ...handlers }));
})"""


def answering(**headers):
    return f"/respond?{urlencode({name.replace('_', '-'): value for name, value in headers.items()})}"


def cookies_for(page, url):
    return sorted((cookie["name"], cookie["value"]) for cookie in page.context.cookies(url))


def app_in(tab):
    """Return a locator for what the app's frame shows."""
    return tab.frame_locator("iframe").frame_locator("iframe")


def open_app(page, server, preview):
    """Press Open on the lane's page, and return the app's frame and its origin."""
    page.goto(f"{server}/work?project={preview.cto.project_id}&lane={preview.lane_id}&tab=preview")
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Open", exact=True).click()
    expect(app_in(opened.value).get_by_role("heading")).to_have_text("The shop")
    app = opened.value.frame("app")
    return app, app.url.removesuffix("/")


def test_an_owner_sets_the_command_and_runs_the_app_on_a_phone(embedded, new_visitor):
    cto = new_shop(embedded)
    commit_files(cto.root, {"package.json": '{"scripts": {"dev": "vite"}}'})
    cto.call("previews.setCommand", {"runCommand": ""})
    visitor = new_visitor("phone").open(cto, view="work", lane=LanePreview(cto).lane_id)
    tab = visitor.open_tab("Preview")
    command = tab.get_by_label("Run command")
    expect(command).to_have_value("npm run dev -- --port $PORT")
    command.fill("no-such-program")
    visitor.button("Save").click()
    visitor.button("Start").click()
    expect(tab).to_contain_text(re.compile("Failed.*exited with status 127.*command not found", re.DOTALL))

    tab.get_by_text("Run command:").click()
    command.fill(f"export SHOP_KEY=ghp_{'swordfish' * 4}; {RUN_COMMAND}")
    visitor.button("Save").click()
    expect(tab.locator("summary")).to_contain_text("app.py")
    visitor.button("Start").click()
    expect(visitor.group("Log")).to_contain_text("<b>The shop</b> has the key [")
    with visitor.page.context.expect_page() as opened:
        tab.get_by_role("link", name="Open").click()
    expect(app_in(opened.value).get_by_role("heading")).to_have_text("The shop")
    visitor.expect_fit()
    visitor.button("Stop").click()
    expect(tab).to_contain_text("owner stopped it.")
    opened.value.reload()
    expect(app_in(opened.value).get_by_role("main")).to_contain_text("This preview is not running.")
    app_in(opened.value).get_by_role("button", name="Go to adeproj").click()
    expect(opened.value.get_by_role("heading")).to_have_text("Preview of Checkout")


def two_previews(product):
    cto = new_shop(product)
    return LanePreview(cto, "Hostile").start(), LanePreview(cto, "Other").start()


@pytest.fixture(scope="module")
def previews(embedded):
    return two_previews(embedded)


@pytest.fixture(params=["127.0.0.1", "localhost", "nginx"])
def deployment(request, tmp_path):
    """The server's address, and two previews. Behind nginx, those two are the same site to a browser."""
    if request.param != "nginx":
        port = request.getfixturevalue("embedded").port
        yield f"http://{request.param}:{port}", request.getfixturevalue("previews")
        return
    port = free_port()
    addresses = {
        "ADE_PUBLIC_URL": f"https://localhost:{port}",
        "ADE_PREVIEW_URL": f"https://*.previews.localhost:{port}",
    }
    product = request.getfixturevalue("new_product")(**addresses).start()
    with nginx(tmp_path, port, free_port(), product.port):
        yield addresses["ADE_PUBLIC_URL"], two_previews(product)


def test_an_app_can_not_act_as_its_visitor_nor_read_another_preview(new_visitor, deployment):
    server, previews = deployment
    product = previews[0].cto.product
    visitor = new_visitor(service_workers="allow", ignore_https_errors=True)
    visitor.tolerate("when fetching the script")  # the certificate, or leaving a page, stops the server's own worker
    page = visitor.page
    page.goto(sign_in_link(product).replace(product.url, server))
    visitor.button("Sign in as owner").click()
    page.wait_for_url(lambda url: "/sign-in" not in url)
    other, other_origin = open_app(page, server, previews[1])
    # So that it is the server that refuses these requests, and not the app's own wall.
    hosts = [urlsplit(each).netloc for each in (server, other_origin)]
    previews[0].cto.call("walls.updateSettings", {"allowedHosts": hosts})
    app, origin = open_app(page, server, previews[0])
    cookies = cookies_for(page, server)
    sync = f"{server.replace('http', 'ws')}/sync"
    assert [name for name, _ in cookies] == ["ade_csrf", "ade_session"]

    # Its own cookies and sockets work.
    app.evaluate(READ, answering(Set_Cookie="cart=2"))
    assert app.evaluate("document.cookie") == "cart=2"
    assert app.evaluate(SOCKET, [f"{origin.replace('http', 'ws')}/socket", "hello"]) == "HELLO"

    # It sets no cookie for the server, and replaces none that lets the visitor into a preview.
    domains = {urlsplit(server).hostname, "localhost", urlsplit(origin).hostname.partition(".")[2]}
    for name in ("ade_session", "ade_csrf", "ade_preview", "__Host-ade_preview"):
        for scope in ("", "; Secure", *(f"; Domain={domain}" for domain in domains)):
            cookie = f"{name}={'a' * 32}; Path=/{scope}"
            app.evaluate("(cookie) => { document.cookie = cookie; }", cookie)
            app.evaluate(READ, answering(Set_Cookie=cookie))
    app.evaluate(READ, answering(Clear_Site_Data='"cookies"'))
    assert cookies_for(page, server) == cookies
    assert "The shop" in app.evaluate(READ, "/") and "The shop" in other.evaluate(READ, "/")

    # The browser sends no sign-in with its requests, which is what lets the server's own page in.
    assert "hello_ok" in page.evaluate(SOCKET, [sync, HELLO])
    assert "hello_ok" not in app.evaluate(SOCKET, [sync, HELLO])
    assert app.evaluate(READ, f"{server}/account") == "refused"
    with app.page.expect_response(f"{server}/account") as asked:
        app.evaluate("(url) => fetch(url, { mode: 'no-cors', credentials: 'include' })", f"{server}/account")
    assert asked.value.status == 302

    # Another preview is closed to it, even one that invites all comers.
    inviting = answering(Access_Control_Allow_Origin=origin, Access_Control_Allow_Credentials="true")
    assert other.evaluate(READ, inviting) == "// private"
    assert app.evaluate(READ, other_origin + inviting) == "refused"
    assert app.evaluate(EMBED, ["script", f"{other_origin}/respond?stolen=1"]) == "refused"
    app.evaluate(EMBED, ["iframe", f"{other_origin}/cart?stolen=1"])
    assert app.evaluate(SOCKET, [f"{other_origin.replace('http', 'ws')}/socket?stolen=1", "hello"]) == "closed"
    assert "stolen" not in other.evaluate(READ, "/seen")

    script = answering(Content_Type="text/javascript", Cache_Control="max-age=86400")
    assert app.evaluate(INSTALL, script) == "refused"

    seen = app.evaluate(READ, "/seen")
    held = [cookie["value"] for cookie in page.context.cookies() if cookie["value"] not in ("a" * 32, "2")]
    assert len(held) == 4 and "cart=2" in seen
    assert [secret for secret in (*held, "ticket") if secret in seen] == []

    # It can lead its visitor only to its own page on the server, where nothing happens without a press.
    tab = app.page
    app.evaluate("top.postMessage({ adePreview: 'leave' }, '*')")
    expect(tab).to_have_url(re.compile(previews[0].open_path.removesuffix("/open")))


def test_a_link_to_a_preview_leads_a_teammate_to_the_same_page(embedded, new_visitor, previews):
    cto = previews[0].cto
    cto.add_user("preview-teammate", "member")
    name = urlsplit(previews[0].open_path).path.split("/")[2]
    link = f"http://{name}.localhost:{embedded.port}/cart?size=9"
    visitor = new_visitor()
    visitor.tolerate("401", "Failed to load resource")  # the app at first, and the check of the browser
    visitor.page.goto(link, wait_until="commit")
    expect(visitor.page.get_by_role("heading")).to_have_text("Sign in to adeproj")
    page = visitor.visit(embedded, "/account", "preview-teammate").page
    page.goto(link, wait_until="commit")
    visitor.link("Open the preview").click()
    expect(app_in(page).get_by_role("heading")).to_have_text("The shop")
    expect(page).to_have_url(link.replace("//", "//view."))

    # The tab follows the app, through a redirect to a page that forbids frames, as Django's do.
    framed = answering(
        Content_Type="text/html", X_Frame_Options="DENY", Content_Security_Policy="frame-ancestors 'none'"
    )
    page.frame("app").evaluate("(url) => { location = url; }", answering(status=302, Location=framed))
    expect(page).to_have_url(f"http://view.{name}.localhost:{embedded.port}{framed}")
    page.reload()
    expect(app_in(page).locator("body")).to_have_text("// private")


def test_a_page_reaches_the_allowed_hosts_and_no_other(embedded, new_visitor, previews):
    allowed = f"{embedded.url}/healthz"
    previews[0].cto.call("walls.updateSettings", {"allowedHosts": [urlsplit(allowed).netloc]})
    app, _ = open_app(new_visitor().visit(embedded, "/account").page, embedded.url, previews[0])
    with outside_host() as outside:
        app.evaluate(EVERY_WAY_OUT, outside.address)
        assert app.evaluate("(url) => fetch(url, { mode: 'no-cors' }).then(({ type }) => type)", allowed) == "opaque"
        # The frame of the app is held, and so is the one around it, in which the app can run code.
        for frame in (app, app.parent_frame):
            with app.page.expect_event("framenavigated"):
                frame.evaluate("(url) => { location = url; }", f"http://{outside.address}/navigation")
        app.page.reload()  # the browser would load a tab's blocked address again, with no policy
        expect(app_in(app.page).get_by_role("heading")).to_have_text("The shop")
        assert outside.arrivals() == []


def test_a_browser_that_enforces_no_allowlist_needs_a_yes(embedded, new_visitor, previews):
    def without_allowlist(route):
        reply = route.fetch(headers=route.request.headers | FROM_OWN_PAGE)
        route.fulfill(response=reply, headers=reply.headers | {"connection-allowlist": '("*://*:*"); redirects=allow'})

    visitor = new_visitor("phone").visit(embedded, previews[0].open_path)
    visitor.page.route("**/open?*", without_allowlist, times=1)
    visitor.link("Open the preview").click()
    expect(visitor.page.get_by_text("could send the lane’s code elsewhere")).to_be_visible()
    visitor.link("Open it anyway").click()
    expect(app_in(visitor.page).get_by_role("heading")).to_have_text("The shop")
