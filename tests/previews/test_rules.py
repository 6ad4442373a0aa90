"""The rules that need no running app: addresses, headers, tickets, suggestions and the log."""

import json
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from adeproj.accounts.models import Device
from adeproj.core.errors import Conflict, Forbidden, Refusal
from adeproj.core.masking.values import SecretMask
from adeproj.projects.lanes import services as lanes
from cto.previews import addresses, grants
from cto.previews.addresses import APP_PORT, Address
from cto.previews.log import SHOWN_CHARACTERS, Log
from cto.previews.models import Preview
from cto.previews.suggestions import suggest
from sync.previews import admission, headers
from sync.previews.page_wall import PageWall

NAME = "ab" * 12
DEPLOYED = Address("https", NAME, "previews.example", None)
WALL = PageWall(DEPLOYED, ("*.cdn.example",))


@pytest.mark.parametrize(
    ("server", "previews", "origin"),
    [
        ("http://127.0.0.1:8787", "", f"http://{NAME}.localhost:8787"),
        ("http://localhost:9000", "", f"http://{NAME}.localhost:9000"),
        ("https://ade.example.com", "https://*.previews.example", f"https://{NAME}.previews.example"),
        ("https://ade.example.com", "https://*.P.example.net:8443", f"https://{NAME}.p.example.net:8443"),
    ],
)
def test_a_preview_has_a_host_of_its_own(settings, server, previews, origin):
    settings.PUBLIC_URL = server
    settings.PREVIEW_URL = previews
    assert addresses.address_of(NAME).origin == origin
    host = origin.partition("://")[2]
    assert addresses.address_in(host).origin == origin
    assert addresses.address_in(addresses.address_of(NAME).frame_origin.partition("://")[2]).origin == origin
    others = (server.partition("://")[2], f"www.{host}", f"{NAME}.elsewhere.example", host.replace(NAME, "shop"))
    assert [addresses.address_in(other) for other in others] == [None] * 4


@pytest.mark.parametrize(
    ("server", "previews", "reason"),
    [
        ("https://ade.example.com", "", "a domain of their own"),
        ("http://192.168.1.5:8787", "", "a domain of their own"),
        ("https://ade.example.com", "https://*.previews.example.com", "both end in example.com"),
        ("https://ade.example.com.", "https://*.ade.example.com", "both end in example.com"),
        ("https://ade.example.com", "http://*.previews.example", "must begin with https"),
        ("http://ade.example.com", "https://*.previews.example", "ADE_PUBLIC_URL to begin with https"),
        ("https://ade.example.com", "https://previews.example", "wildcard address"),
        ("https://ade", "https://*.ade", "wildcard address"),
    ],
)
def test_an_unsafe_address_is_refused_and_not_served(settings, server, previews, reason):
    settings.PUBLIC_URL = server
    settings.PREVIEW_URL = previews
    with pytest.raises(Conflict, match=reason):
        addresses.address_of(NAME)
    assert addresses.address_in(f"{NAME}.{previews.partition('*.')[2] or 'localhost'}") is None


@pytest.mark.parametrize(
    ("method", "sent"),
    [
        ("GET", {"sec-fetch-site": "same-site", "sec-fetch-dest": "script"}),
        ("GET", {"sec-fetch-site": "same-site", "sec-fetch-dest": "iframe"}),
        ("POST", {"sec-fetch-site": "same-site", "sec-fetch-dest": "document"}),
        ("GET", {"sec-fetch-site": "same-origin", "service-worker": "script"}),
        ("", {"origin": "https://other.previews.example"}),
        ("", {"origin": "null"}),
    ],
)
def test_another_origins_request_and_a_service_worker_are_refused(method, sent):
    with pytest.raises(Forbidden):
        admission.check_sender(DEPLOYED, method, sent)


def test_the_app_gets_a_local_address_and_none_of_the_servers_cookies():
    sent = [
        (b"host", f"{NAME}.previews.example".encode()),
        (b"origin", DEPLOYED.origin.encode()),
        (b"referer", f"{DEPLOYED.origin}/cart?a=1".encode()),
        (b"cookie", b"ade_session=s; cart=2; __Host-ade_preview=p; ade_csrf=c; ade_preview=q"),
        (b"x-forwarded-for", b"192.0.2.1"),
        (b"authorization", b"Bearer the-apps-own"),
    ]
    assert dict(headers.for_app(DEPLOYED, sent)) == {
        "Host": f"localhost:{APP_PORT}",
        "origin": f"http://localhost:{APP_PORT}",
        "referer": f"http://localhost:{APP_PORT}/cart?a=1",
        "authorization": "Bearer the-apps-own",
        "Cookie": "cart=2",
    }


def test_a_response_reaches_no_further_than_its_own_host():
    answered = [
        (b"Location", f"http://localhost:{APP_PORT}/cart".encode()),
        (b"Set-Cookie", b"cart=2; DOMAIN = previews.example; Path=/"),
        *((b"Set-Cookie", each) for each in (b"ade_session=x", b" __Host-ade_preview =x", b"=ade_preview=x")),
        *((name, b"x") for name in (b"Clear-Site-Data", b"X-Accel-Redirect", b"Access-Control-Allow-Origin")),
        (b"Cross-Origin-Opener-Policy", b"unsafe-none"),
        *((name, b"x") for name in (b"Connection-Allowlist", b"Reporting-Endpoints", b"X-Frame-Options")),
        (b"Content-Security-Policy", b"Report-URI //a.example;img-src 'none'; frame-ancestors 'none',report-to a"),
        (b"Cache-Control", b"public, max-age=31536000"),
    ]
    assert headers.for_browser(WALL, 302, answered) == [
        (b"location", f"{DEPLOYED.origin}/cart".encode()),
        (b"set-cookie", b"cart=2; Path=/"),
        (b"content-security-policy", b";img-src 'none';,"),
        (b"cache-control", b"private, no-cache"),
        *WALL.headers(),
    ]


def test_the_allowlist_names_the_allowed_hosts_that_it_can_and_blocks_webrtc():
    wall = PageWall(DEPLOYED, ("*.cdn.example", "[::1]:80", "api.example:8443"))
    assert dict(wall.headers())[b"connection-allowlist"] == (
        b'(response-origin "http{s}?://*.cdn.example" "http{s}?://api.example:8443"); redirects=allow; webrtc=block'
    )


def test_a_redirect_leads_only_to_the_app_or_to_an_allowed_host():
    within = ["/", "/a?next=//b.example", "cart/1", "?a=b:c", "../a", f"{DEPLOYED.origin}/a", "//a.cdn.example/a"]
    outside = ["https://b.example", "//b.example", "/\\b.example", "/\t/b.example", "\\\\b.example", " //b.example"]
    outside += ["http:b.example", "https://a.cdn.example@b.example", "https://a.cdn.example:8443", "mailto:a@b.example"]
    outside += [f"{DEPLOYED.origin}.b.example", f"{DEPLOYED.origin}:8443"]
    assert [each for each in within + outside if WALL.admits_redirect_to(each)] == within
    with pytest.raises(Refusal, match=r"redirects to //b\.example"):
        headers.for_browser(WALL, 307, [(b"Location", b"//b.example")])


def test_a_ticket_works_once_briefly_and_for_its_own_preview(project, owner):
    own, other = (Preview.objects.create(lane=lanes.create(project, name), started_by=owner) for name in "ab")
    browser = Device.objects.create(user=owner)
    ticket = grants.issue_ticket(own, browser, has_allowlist=True)
    assert grants.redeem_ticket(other.name, ticket) is None
    with time_machine.travel(timezone.now() + timedelta(seconds=31)):
        assert grants.redeem_ticket(own.name, ticket) is None
    cookie = grants.redeem_ticket(own.name, ticket)
    assert grants.redeem_ticket(own.name, ticket) is None
    assert grants.find(own.name, ["planted", cookie]).device == browser
    assert (grants.find(other.name, [cookie]), grants.find(own.name, [ticket])) == (None, None)


def scripts(**named):
    return json.dumps({"scripts": named})


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"package.json": scripts(start="node .", dev="vite")}, "npm run dev -- --port $PORT"),
        ({"package.json": scripts(dev="tsc && vite"), "pnpm-lock.yaml": ""}, "pnpm run dev --port $PORT"),
        ({"package.json": scripts(start="vite build && node server.js")}, "PORT=$PORT npm run start"),
        ({"manage.py": "", "uv.lock": ""}, "uv run --no-sync python manage.py runserver $PORT"),
        ({"manage.py": ""}, ".venv/bin/python manage.py runserver $PORT"),
        ({"package.json": scripts(test="vitest")}, None),
        ({"package.json": "[" * 100_000}, None),
        ({"package.json": '{"scripts": 1}'}, None),
    ],
)
def test_a_command_is_suggested_from_the_lanes_files(tmp_path, files, command):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert suggest(tmp_path, "python3 -m venv .venv") == command


def test_the_log_keeps_its_end_and_never_shows_part_of_a_secret():
    log = Log()
    log.mask = SecretMask(["swordfish-42"])
    log.add(b"".join(b"line %d\n" % number for number in range(50_000)))
    log.add(b"\x1b[31mkey\x00 sword")
    assert log.text().endswith("line 49999\nkey\ufffd ")
    log.add(b"\x1b[0mfish-42\n")
    assert "sword" not in log.text() and "fish" not in log.text()
    assert log.text().startswith("line ") and len(log.text()) <= SHOWN_CHARACTERS
