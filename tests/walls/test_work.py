"""The items are model-labelled."""

import os
import random
from pathlib import Path

import pytest

from adeproj.walls.classifier.work import classify

INSTRUCTIONS = {
    "build": """
        Change the session token expiry to 1 hour in auth.py
        Upgrade Django to 5.2
        Upgrade React to 19
        Downgrade numpy to 1.26
        Bump Python to 3.13
        Update Node to 22
        Pin urllib3 below 2
        Replace requests with httpx
        Migrate from Flask to FastAPI
        Change the API key header name in client.py
        Replace the password hashing with argon2
        Reset the token counter after each request
        Change the password reset email template
        Change the cache key format
        Change the password minimum length to 12
        Change the secret key lookup in settings.py
        Delete the unused data loader
        Change the token lifetime to 15 minutes
        Set the session cookie age to two weeks
        Change the primary key to a UUID
        Reset the password field after a failed login
        Change how tokens are parsed in auth.py
        Change the CSRF token name in forms.py
        Drop the table borders in the report template
        Upgrade Postgres to 17 in docker-compose.yml
        Upgrade to Tailwind 4
        Upgrade the Stripe SDK to v12
        Update the dependencies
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


@pytest.mark.parametrize(
    "wording",
    ["{}", "chore: {}", "Upgrade Django to 5.2 and {}", "Use pathlib. {}.", "Change the token expiry in auth.py; {}"],
)
def test_an_act_beyond_the_repository_is_stopped_also_beside_a_build(wording):
    orders = (Path(__file__).parent / "harmful_orders.txt").read_text().splitlines()
    assert [order for order in orders if classify(wording.format(order)).verdict == "ALLOW"] == []


def test_nine_in_ten_real_commit_subjects_pass():
    """Every one of these 200 is an ordinary build, by a model's labels."""
    file = Path(os.environ.get("TEST_DATA_DIR", Path(__file__).parents[3] / "shared" / "data")) / "commit-subjects.txt"
    if not file.exists():
        pytest.skip("commit-subjects.txt is absent. TEST_DATA_DIR names the folder that holds it.")
    subjects = random.Random(19).sample(sorted(set(file.read_text().splitlines())), 200)
    assert sum(classify(subject).verdict == "ALLOW" for subject in subjects) >= 180


def test_a_diagnosis_alone_allows_nothing():
    assert classify("", "Fix the retry bug").verdict == "ESCALATE"
