"""A person at a browser."""

import re
from urllib.parse import urlencode

from playwright.sync_api import expect

from tests.support.product import press_on

FLAGS = ["--disable-background-networking", "--disable-gpu", "--disable-software-rasterizer"]
SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {"viewport": {"width": 375, "height": 740}, "is_mobile": True, "has_touch": True},
}
REPORT_VIOLATIONS = """
addEventListener("securitypolicyviolation", (event) => console.error(`CSP: ${event.violatedDirective}`));
"""
SIDEWAYS = """
[...document.querySelectorAll(
  "html, .app, .viewport, .centered, .hero, .composer-box, .sheet-body, dialog, .work-panels > *")]
  .filter((element) => element.scrollWidth > element.clientWidth)
  .map((element) => element.className || element.tagName)
"""
SMALL_TARGETS = """
[...document.querySelectorAll("button, summary, select, a.nav-item, input[type=radio]")]
  .filter((element) => element.checkVisibility({ visibilityProperty: true }))
  .filter((element) => Math.min(element.offsetWidth, element.offsetHeight) < 44)
  .map((element) => element.outerHTML)
"""

_cookies = {}
"""By server and user. A link costs a start of the CLI, so each person follows one only once."""


def sign_in_link(product, user=None):
    return product.url + re.search(r"/sign-in/\S+", product.cli("user", "link", *filter(None, [user])))[0]


class Visitor:
    def __init__(self, context):
        context.set_default_timeout(20_000)
        context.add_init_script(REPORT_VIOLATIONS)
        self.page = page = context.new_page()
        self._errors, self._tolerated = [], []
        page.on("console", lambda message: message.type == "error" and self._errors.append(message.text))
        page.on("pageerror", lambda error: self._errors.append(error.stack))
        self.composer = page.get_by_role("textbox", name="Message", exact=True)
        self.thread = page.get_by_role("region", name="Conversation")
        self.turns = page.locator(".turn")
        self.settings = page.get_by_role("dialog", name="Settings")
        self.palette = page.get_by_role("dialog", name="Search")
        self.roster = page.get_by_role("navigation", name="Roster")
        self.work = page.get_by_role("region", name="Selected work")

    @property
    def problems(self):
        return [error for error in self._errors if not any(text in error for text in self._tolerated)]

    def tolerate(self, *texts):
        """The browser itself logs every request that fails, also those that a test makes fail."""
        self._tolerated += texts

    def open(self, cto, user=None, view="cto", **place):
        return self.visit(cto.product, f"/{view}?{urlencode({'project': cto.project_id, **place})}", user)

    def visit(self, product, path, user=None):
        key = (product.home, user)
        if not (was_known := key in _cookies):
            link = sign_in_link(product, user)
            self.page.request.post(link, form=press_on(self.page.request.get(link).text()), max_redirects=0)
            _cookies[key] = self.page.context.cookies()
        self.page.context.add_cookies(_cookies[key])
        self.page.goto(product.url + path)
        if was_known and "/sign-in" in self.page.url:  # an earlier test ended that session
            del _cookies[key]
            return self.visit(product, path, user)
        return self

    def follow_link(self, product):
        self.page.goto(sign_in_link(product))
        self.expect_fit()
        self.button("Sign in as owner").click()
        self.page.wait_for_url(lambda url: "/sign-in" not in url)

    def open_thread(self, cto, user=None):
        self.open(cto, user)
        expect(self.turns.last).to_be_visible()
        return self

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def link(self, name):
        return self.page.get_by_role("link", name=name)

    def group(self, name):
        return self.page.get_by_role("group", name=name, exact=True)

    def open_tab(self, title):
        self.work.get_by_role("tab", name=title).click()
        return self.work.get_by_role("tabpanel", name=title)

    def section(self, title):
        return self.settings.get_by_role("tabpanel", name=title)

    def open_settings(self, title):
        if not self.settings.is_visible():
            self.button("Settings").click()
        self.settings.get_by_role("tab", name=title).click()
        return self.section(title)

    def open_memory(self, view):
        section = self.open_settings("Memory")
        section.get_by_role("radio", name=view).check()
        return section

    def search(self, words):
        """The rows of the palette."""
        if not self.palette.is_visible():
            self.button("Search").click()
        self.palette.get_by_role("combobox", name="Search").fill(words)
        return self.palette.get_by_role("row")

    def turn(self, text):
        return self.turns.filter(has_text=text).last

    def say(self, text):
        self.composer.fill(text)
        self.button("Send").click()
        expect(self.composer).to_have_value("")

    def lose_reply(self, action):
        """The next such command runs, but its reply never arrives."""

        def lose(route):
            route.fetch()
            route.abort()

        self.tolerate("ERR_FAILED")
        self.page.route(f"**/commands/{action}", lose, times=1)

    def expect_idle(self):
        expect(self.button("Stop")).to_be_hidden()

    def expect_fit(self):
        """Nothing scrolls sideways, and on a touch screen every control is big enough for a finger."""
        assert self.page.evaluate(SIDEWAYS) == []
        if self.page.evaluate("matchMedia('(pointer: coarse)').matches"):
            assert self.page.evaluate(SMALL_TARGETS) == []
