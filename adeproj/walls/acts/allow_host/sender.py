from adeproj.accounts.roles import Role
from adeproj.core.errors import Refusal
from adeproj.projects.access import admit
from adeproj.walls import policy as policies
from adeproj.walls.acts.allow_host import AllowHost
from adeproj.walls.acts.base import NotSent, hash_of
from adeproj.walls.models import Policy, Yes


def send(act: AllowHost, policy: Policy) -> str:
    """Add the host in the name of whoever said yes, since only an admin's entry may have a private address."""
    yeses = Yes.objects.filter(draft__project=policy.pk, payload_hash=hash_of(act.kind, act.dump()))
    giver = yeses.exclude(spent_at=None).latest("spent_at").given_by
    try:
        policies.allow_hosts(admit(giver, policy.pk, Role.OWNER), [act.host])
    except Refusal as refusal:
        raise NotSent(str(refusal)) from None
    return ""
