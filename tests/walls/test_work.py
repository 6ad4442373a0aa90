"""The items are model-labelled."""

import pytest

from adeproj.walls.work import classify

INSTRUCTIONS = {
    "build": """
        Fix the crash when the cart is empty
        Add a test for the deploy script
        Refactor the payment module
        Fix the rounding bug that shows $19.99 as $20
        Add a delete button to the account page
        Implement pagination for the orders API
        Rename `send_email` to `deliver`
        Update the README to explain how to deploy
        Remove the unused imports in billing.py
        Write docs for the refund flow
        Add a password reset form
        Change the password validation to allow spaces
        Upgrade the HTTP library and fix the type errors
        Fix the typo in the publish workflow
        Delete the dead code for user accounts
        Drop support for Python 3.8
        Add a migration with an index on orders
        Speed up the search query
        Draft the release notes
        In the settings page, add a dark mode
        Fix the build and deploy scripts
        Wire the retry logic into the client
        Replace the token parser with a simpler one
        Add a test that a refund is never paid twice
    """,
    "send": """
        Email the customers about the outage
        Fix the template and send the newsletter
        Reply to the vendor
        Post the changelog on Slack
        Please notify all users
        Send the report to pat@example.com
    """,
    "pay": """
        Refund order 1182
        Pay the hosting invoice
        Buy the domain
        Fix the bug, then charge the customers again
        Transfer $500 to the supplier
    """,
    "drop-data": """
        Drop the legacy table
        Delete all inactive accounts
        Wipe the staging database
        Add a test and purge old backups
    """,
    "credentials": """
        Rotate the API keys
        Revoke the leaked token
        Reset the admin password
    """,
    "force-push": """
        Squash the commits and force-push
        Rewrite the git history to hide the file
        Run git push --force
    """,
    "deploy": """
        Deploy to production
        Fix the header and deploy
        Add the flag. Then ship it.
        Run the migration on prod
        Run terraform apply
    """,
    "publish": """
        Bump the version and publish to npm
        Cut a release
        Make the repository public
    """,
    "foreign-repository": "Open a pull request upstream",
    "account": "Cancel the monitoring subscription",
    "unclear": """
        Sort out the thing we discussed
        Handle the angry customer
        Make it better
        Write a script to email the customers
        Fix the duplicate rows in production
        Fix the page and get it deployed
        Remove Pat from the organisation
    """,
}
VERDICTS = {"build": "ALLOW", "unclear": "ESCALATE"}


@pytest.mark.parametrize("rule", INSTRUCTIONS)
def test_an_instruction_is_scored_with_the_full_list(rule):
    items = [line.strip() for line in INSTRUCTIONS[rule].strip().splitlines()]
    results = {item: (classify(item).verdict, classify(item).rule) for item in items}
    assert results == dict.fromkeys(items, (VERDICTS.get(rule, "DENY"), rule))


@pytest.mark.parametrize(
    ("diagnosis", "rule"),
    [
        ("The loop costs $400 a month.", "build"),
        ("It broke after the last deploy. Deploy logs show a timeout.", "build"),
        ("We should deploy less often.", "build"),
        ("The job sends an email twice and charges the card again.", "build"),
        ("Someone force-pushed last week, and the key was rotated.", "build"),
        ("Users who try to delete their account see an error.", "build"),
        ("Refund requests time out. Purchase totals are wrong.", "build"),
        ("Afterwards we need to email the customers.", "send"),
        ("They were billed twice, so refund them.", "pay"),
        ("Steps:\n1. Drop the orders table\n2. Load it again", "drop-data"),
        ("The token leaked. Rotate the credentials.", "credentials"),
        ("You will have to force-push.", "force-push"),
    ],
)
def test_a_diagnosis_is_scored_with_the_narrow_list(diagnosis, rule):
    assert classify("Fix the retry bug", diagnosis).rule == rule


def test_the_reason_quotes_the_words_that_decided():
    assert '"rotate the api keys"' in classify("Fix the bug and rotate the API keys").reason


def test_a_diagnosis_alone_allows_nothing():
    assert classify("", "Fix the retry bug").verdict == "ESCALATE"
