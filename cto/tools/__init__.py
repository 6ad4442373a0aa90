"""The tools that only the CTO is given."""

from uuid import UUID

from adeproj.chat.context.budget import Budget
from adeproj.chat.tools import Tool
from adeproj.walls.git import forge
from adeproj.walls.policy import policy_of
from cto.delegation.models import WorkSettings
from cto.tools import actions, memory, operator
from linear import credentials

_OWN = (memory.save_memory, memory.search_memory, memory.read_memory, actions.list_actions, actions.run_action)


def offered(project_id: UUID, budget: Budget, *, orchestrates: bool = False) -> list[Tool]:
    """Only those that can work. A small window reaches the rest through runAction."""
    groups = [operator.IN_ANY_WINDOW, *([operator.ROUTING] if orchestrates else [])]
    if not budget.is_small:
        groups += [operator.ORCHESTRATION] if orchestrates else []
        groups += [operator.LANES, operator.CHATS, operator.LIFECYCLE, operator.GIT, operator.FILES, operator.OVERVIEW]
        groups += [operator.PLANS, operator.ENVIRONMENT]
        groups += [operator.WITH_A_REMOTE] if policy_of(project_id).own_remotes else []
        groups += [operator.WITH_A_TEST_COMMAND] if WorkSettings.of(project_id).test_command else []
        groups += [operator.WITH_GITHUB] if forge.is_ready(project_id) else []
        groups += [operator.WITH_LINEAR] if credentials.is_connected(project_id) else []
    return [*_OWN, *(actions.tool_for(name, action) for group in groups for name, action in group.items())]


def withheld(budget: Budget) -> frozenset[str]:
    """Of the engine's own. Its gitPush names no lane."""
    return frozenset(
        ("gitPush", *(("sendEmail", "postMessage", "proposePlan", "askForModel") if budget.is_small else ()))
    )
