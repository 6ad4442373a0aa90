"""An alias from the account's ssh configuration names the host that ssh would connect to."""

import pytest

from adeproj.walls.git import forge, remotes, ssh_hosts
from adeproj.walls.models import Policy
from tests.support.clones import write

CONFIG = """
Host github.com-work work
    HostName github.com
Host behind-firewall
    HostName ssh.github.com
    Port 443
Host github.com-other
    HostName example.com
Host other-port
    HostName github.com
    Port 2222
"""


@pytest.fixture(autouse=True)
def ssh_config(account, settings):
    """ssh finds the account's home without asking $HOME, so it is told the file."""
    settings.GITHUB_URL = "https://github.com"
    write(account / ".gitconfig", f"[core]\nsshCommand = ssh -F {write(account / 'ssh', CONFIG)}\n")


@pytest.mark.parametrize(
    ("url", "is_on_github"),
    [
        ("git@github.com-work:team/shop.git", True),
        ("work:team/shop", True),
        ("ssh://git@work/team/shop.git", True),
        ("git@behind-firewall:team/shop.git", True),
        ("git@github.com-other:team/shop.git", False),
        ("git@github.com-unknown:team/shop.git", False),
        ("git@other-port:team/shop.git", False),
        ("https://github.com-work/team/shop.git", False),
    ],
)
def test_an_alias_is_the_repository_that_it_leads_to(url, is_on_github, tmp_path):
    usual = "https://github.com/team/shop"
    assert forge.repository_at(url) == ("team/shop" if is_on_github else None)
    assert remotes.is_own(url, [usual], tmp_path) is remotes.is_own(usual, [url], tmp_path) is is_on_github
    assert not remotes.is_own(url.replace("shop", "other"), [usual], tmp_path)


def test_readiness_asks_ssh_only_with_a_token_and_only_once(shop, settings, monkeypatch):
    Policy.objects.update_or_create(pk=shop.project.pk, defaults={"own_remotes": ["work:team/ready"]})
    asked = []
    monkeypatch.setattr(ssh_hosts, "resolve", lambda host, port: asked.append(host) or ("github.com", port))
    monkeypatch.setattr(forge, "ALIAS_SECONDS", 10**12)
    settings.GITHUB_TOKEN = ""
    assert (forge.is_ready(shop.project.pk), asked) == (False, [])
    settings.GITHUB_TOKEN = "token"
    assert (forge.is_ready(shop.project.pk), forge.is_ready(shop.project.pk), asked) == (True, True, ["work"])
