from copy import copy

from adeproj.accounts.users import add_user
from adeproj.projects.models import Membership


def teammate(desk, role):
    """Return the same project's desk for a new user, who is named after their role."""
    theirs = copy(desk)
    theirs.user = add_user(str(role))
    Membership.objects.create(project=desk.project, user=theirs.user, role=role)
    return theirs
