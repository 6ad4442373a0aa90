"""How a page shows a failure of git."""

from playwright.sync_api import expect


def test_a_failure_of_git_is_a_sentence_with_its_output_folded_away(new_visitor, embedded):
    cto = embedded.new_project()
    visitor = new_visitor("phone")
    visitor.tolerate("status of 409")
    visitor.open(cto, view="work").button("New lane").click()
    visitor.page.get_by_label("Name").fill("Gifts")
    (in_the_way := cto.root / ".git/worktrees").write_text("")
    visitor.button("Create lane").click()

    said = visitor.page.get_by_role("dialog", name="New lane").get_by_role("status")
    expect(said).to_contain_text("No lane could be made. git could not set up the lane's folder.")
    assert "fatal:" not in said.inner_text()
    said.get_by_text("Output of git").click()
    expect(output := said.locator("pre")).to_be_visible()
    expect(output).to_contain_text("fatal:")
    visitor.expect_fit()

    in_the_way.unlink()
    visitor.button("Create lane").click()
    expect(visitor.work).to_contain_text("Gifts")
