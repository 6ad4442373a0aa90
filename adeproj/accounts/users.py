from django.core.exceptions import ValidationError
from django.db import transaction

from adeproj.accounts import rights
from adeproj.accounts.models import User
from adeproj.core.errors import Conflict, InvalidArgument, NotFound
from adeproj.core.zones import checked_zone

FIRST_ADMIN = "owner"


def add_user(name: str, *, admin: bool = False) -> User:
    user = User(username=name, is_superuser=admin)
    user.set_unusable_password()
    _check(user)
    user.save()
    return user


def rename(user: User, name: str) -> None:
    """Events and the audit log keep the name that they were written under."""
    user.username = name
    _check(user)
    user.save(update_fields=("username",))


def _check(user: User) -> None:
    try:
        user.full_clean()
    except ValidationError as error:
        raise InvalidArgument(" ".join(error.messages)) from None


@transaction.atomic
def update_user(user: User, *, admin: bool, active: bool) -> None:
    others = User.objects.filter(is_superuser=True, is_active=True).exclude(pk=user.pk)
    if not (admin and active) and not others.exists():
        raise Conflict("The server needs at least one active admin.")
    User.objects.filter(pk=user.pk).update(is_superuser=admin, is_active=active)
    rights.tell_all(user.pk)


def ensure_first_admin() -> User:
    return User.objects.filter(is_superuser=True, is_active=True).order_by("pk").first() or add_user(
        FIRST_ADMIN, admin=True
    )


def find_user(name: str) -> User:
    user = User.objects.filter(username=name_meant_by(name), is_active=True).first()
    if user is None:
        raise NotFound(f"There is no active user {name!r}. Add one with `ade user add`.")
    return user


def name_meant_by(typed: str) -> str:
    """Case counts only between names that differ in nothing else.

    An unknown name gets one spelling too, or its lockout would tell that it is unknown.
    """
    # Compared here, since SQLite knows the case of ASCII letters only.
    names = [name for name in User.objects.values_list("username", flat=True) if name.casefold() == typed.casefold()]
    if typed in names:
        return typed
    return names[0] if len(names) == 1 else typed.lower()


def set_time_zone(user: User, name: str) -> None:
    user.time_zone = checked_zone(name)
    user.save(update_fields=("time_zone",))
