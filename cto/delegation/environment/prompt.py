"""What every chat of a project is told of its sandbox and its commands."""

import json

from adeproj.chat.context import project_prompt
from adeproj.core.text import clip
from adeproj.environments.provisions import provisions_of
from adeproj.sandbox.probe import sandbox_problem
from adeproj.walls.policy import policy_of
from cto.delegation.models import WorkSettings

LONGEST_LINE = 1200
SANDBOXED = "Commands run in a sandbox, and write at most the checkout, /tmp and ~."
UNCONFINED = "There is no sandbox: commands run with the rights of the server's account, so stay within the checkout."
WHEN_SET_UP = ", which the server runs before a worker starts and before each check"
HOSTS = "Allowed hosts: {}. Others need a yes."


@project_prompt.section("environment", "The environment")
def describe(reader: project_prompt.Reader) -> str:
    key = reader.project.pk
    commands = WorkSettings.objects.filter(pk=key).values_list("setup_command", "test_command").first() or ("", "")
    setup, test = (json.dumps(command, ensure_ascii=False) if command else "none" for command in commands)
    provided, hosts = provisions_of(key), ", ".join(policy_of(key).allowed_hosts) or "none"
    lists = {
        "Services on localhost": [f"{each['name']} on port {each['port']}" for each in provided.services],
        "Variables": sorted(provided.variables),
        "Secret variables, never to be printed or committed": sorted(provided.sealed_secrets),
    }
    lines = [
        *([UNCONFINED] if sandbox_problem() else [SANDBOXED, HOSTS.format(hosts)]),
        f"Setup command{WHEN_SET_UP if commands[0] else ''}: {setup}. Test command: {test}.",
        *(f"{label}, in lanes and checks: {', '.join(names)}." for label, names in lists.items() if names),
    ]
    return "\n".join(f"- {clip(line, LONGEST_LINE)}" for line in lines)
