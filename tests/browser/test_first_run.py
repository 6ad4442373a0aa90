"""A project's page before its thread has started, and after its folder has moved."""

import pytest
from playwright.sync_api import expect

from tests.browser.visitor import SCREENS
from tests.support.repos import make_repo


@pytest.mark.parametrize("screen", SCREENS)
def test_a_new_project_is_renamed_shared_and_removed_before_its_thread(embedded, model, new_visitor, screen):
    project = embedded.new_project()
    visitor = new_visitor(screen).open(project)
    page = visitor.page
    visitor.tolerate("404")
    visitor.button("Project settings").click()
    page.get_by_label("Project name").fill("Bikes")
    visitor.button("Save project").click()
    expect(visitor.settings.get_by_text("Saved.")).to_be_visible()
    visitor.expect_fit()
    visitor.button("Close settings").click()
    expect(page.get_by_role("heading", name="Meet the CTO of Bikes")).to_be_visible()
    visitor.expect_fit()

    visitor.button("Invite the team").click()
    visitor.button("Create link").click()
    expect(visitor.button("Copy link")).to_be_visible()
    visitor.open_settings("Model").get_by_role("radio", name="Local server").first.check()
    visitor.button("Save model").click()
    expect(visitor.section("Model").get_by_role("radio", name="Local server In use: alpha")).to_be_checked()
    assert project.call("cto.getState")["sessionId"] is None

    visitor.open_settings("Setup")
    visitor.button("Remove project").click()
    page.get_by_role("dialog", name="Remove Bikes?").get_by_role("button", name="Remove", exact=True).click()
    expect(page.get_by_text("You are no longer a member of Bikes")).to_be_visible()


@pytest.mark.parametrize("has_thread", [False, True])
def test_an_owner_points_a_project_at_its_moved_folder(embedded, model, new_visitor, has_thread):
    project = embedded.new_project().open() if has_thread else embedded.new_project()
    moved = project.root.rename(project.root.with_name("moved"))
    visitor = new_visitor().open(project)
    warning = visitor.page.get_by_text("The project’s folder is missing")
    expect(warning).to_be_visible()
    visitor.expect_fit()
    visitor.page.get_by_label("Project folder").fill(str(moved))
    visitor.button("Use this folder").click()
    expect(warning).to_be_hidden()
    if not has_thread:
        visitor.button("Start the thread").click()
        expect(visitor.turn("Opening turn")).to_contain_text("Understood.")
    visitor.say("Where are we?")
    expect(visitor.turn("Where are we?")).to_contain_text("Understood.")
    assert str(moved) in model.turns("Where are we?")[0].system


def test_a_subfolder_is_explained_before_it_is_added(visitor, embedded, tmp_path):
    root = make_repo(tmp_path / "mono")
    (root / "web").mkdir()
    visitor.page.get_by_role("button", name="Add a project").click()
    dialog = visitor.page.get_by_role("dialog", name="Add a project")
    dialog.get_by_label("Repository path").fill(str(root / "web"))
    dialog.get_by_role("button", name="Add project").click()
    expect(dialog).to_contain_text("The project is that whole repository")
    visitor.expect_fit()
    assert str(root) not in [each["root"] for each in embedded.call("projects.list")["projects"]]
    dialog.get_by_role("button", name="Add project").click()
    expect(visitor.page.get_by_role("heading", name="Meet the CTO of mono")).to_be_visible()


def test_a_plain_chat_starts_before_the_thread(new_product, model, new_visitor):
    project = new_product(models=False, ADE_LOCAL_BASE_URL=f"{model.address}/v1").start().new_project()
    visitor = new_visitor().open(project, view="work")
    visitor.button("New chat").first.click()
    visitor.say("Hello.")
    expect(visitor.turn("Hello.")).to_contain_text("Understood.")
