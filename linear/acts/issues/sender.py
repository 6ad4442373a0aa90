import uuid

from adeproj.accounts.vault import SealedElsewhere
from adeproj.walls.acts.base import NotSent
from adeproj.walls.models import Policy
from linear.acts.issues import Write
from linear.api.errors import Refused
from linear.client import Linear


def send(act: Write, policy: Policy) -> str:
    try:
        act.apply(Linear(policy.pk), uuid.uuid4())
    except (Refused, SealedElsewhere) as refusal:
        raise NotSent(str(refusal)) from None
    return ""
