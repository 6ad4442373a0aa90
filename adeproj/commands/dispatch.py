"""Validates, authorizes, de-duplicates and runs a command, for every door."""

import json
import logging
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.crypto import salted_hmac
from pydantic import Field

from adeproj.accounts import vault
from adeproj.accounts.models import User
from adeproj.commands import progress
from adeproj.commands.models import Receipt
from adeproj.commands.registry import COMMANDS, Command
from adeproj.core.db import locks
from adeproj.core.errors import Conflict, InvalidArgument, Refusal, UnsupportedCommand
from adeproj.core.limits import Allowance, LongCommands, check_depth
from adeproj.core.text import storable
from adeproj.core.wire import Args, Json, Wire

logger = logging.getLogger(__name__)
_allowance = Allowance()
_long_commands = LongCommands()
LOCKS_PER_USER = 64  # each may be a file, so there can't be one for every commandId
RETRY_SPAN = timedelta(hours=1)


class Invocation(Args):
    args: Json = Field(default_factory=dict)
    project_id: str | None = None
    command_id: str | None = Field(None, min_length=1, max_length=200)


@dataclass(frozen=True)
class Reply:
    status: int
    body: Json

    @classmethod
    def failure(cls, status: int, code: str, message: str) -> "Reply":
        return cls(status, {"ok": False, "error": {"code": code, "message": storable(message)}})

    @classmethod
    def refusing(cls, refusal: Refusal) -> "Reply":
        return cls.failure(refusal.status, refusal.code, str(refusal))


def dispatch(user: User, action: str, request: object) -> Reply:
    try:
        return _dispatch(user, action, request)
    except Refusal as refusal:
        return Reply.refusing(refusal)
    except (InterfaceError, OperationalError):
        logger.exception("%s could not use the database", action)
        return Reply.failure(503, "host_unavailable", "The server can't reach its database. Try again in a moment.")
    except Exception:
        logger.exception("%s failed", action)
        return Reply.failure(500, "command_failed", "The server failed to do this. Its log has the details.")


def dispatch_unless_repeated(user: User, action: str, args: Json, project_id: str | None) -> Reply:
    """Dispatch for a caller that has no commandId. The same request gets the first reply for `RETRY_SPAN`.

    A repeat waits for a try that still runs. One that was refused is run again, since the cause may have been mended.
    """
    digest = salted_hmac("receipt", json.dumps([action, project_id, args], sort_keys=True), algorithm="sha256")
    command_id = f"same-request:{digest.hexdigest()}"
    with locks.exclusive(f"same-request:{user.pk}:{zlib.crc32(command_id.encode()) % LOCKS_PER_USER}"):
        is_over = Q(status__gte=400) | Q(created_at__lt=timezone.now() - RETRY_SPAN)
        Receipt.objects.filter(is_over, user=user, command_id=command_id).delete()
        return dispatch(user, action, {"args": args, "projectId": project_id, "commandId": command_id})


def _dispatch(user: User, action: str, request: object) -> Reply:
    _allowance.spend(user.pk)
    check_depth(request)
    command = COMMANDS.get(action)
    if command is None:
        raise UnsupportedCommand(f"There is no command {action!r}.")
    if storable(request) != request:
        raise InvalidArgument("The request holds a NUL or a broken Unicode character, which can't be stored.")
    invocation = Invocation.parse(request)
    caller = command.admit(user, invocation.project_id)
    args = command.args.parse(invocation.args)
    with _counted_as_long(user) if command.stepwise else transaction_for(command):
        if command.repeatable or invocation.command_id is None:
            return _success(command.handler(caller, args))
        if command.stepwise:
            return _to_its_end(user, command, invocation, lambda: command.handler(caller, args))
        return _once(user, command, invocation, lambda: command.handler(caller, args))


def _counted_as_long(user: User) -> AbstractContextManager[None]:
    if "pool" in connection.settings_dict["OPTIONS"] and not connection.in_atomic_block:
        connection.close()  # it may have to wait for its turn, while others need the connection
    return _long_commands.counting(user.pk)


def transaction_for(command: Command) -> AbstractContextManager[object]:
    return nullcontext() if command.repeatable or command.slow or command.stepwise else transaction.atomic()


def _once(user: User, command: Command, invocation: Invocation, run: Callable[[], Wire]) -> Reply:
    """The receipt commits with the command's own writes, so a crash leaves both or neither. A slow one's goes first."""
    receipt, first = _receipt_for(user, command, invocation)
    if not first:
        if not receipt.status:
            # The pages know this refusal by its first words.
            raise Conflict("This command is still running, or was cut off. Look at its effect before you repeat it.")
        return _reply_in(receipt, command)
    return _run_and_record(receipt, command, run)


def _to_its_end(user: User, command: Command, invocation: Invocation, run: Callable[[], Wire]) -> Reply:
    """Run a stepwise command. A repeat waits for a try that still runs, and takes up one that was cut off."""
    # Keyed, since a plain hash would let forgotten words be guessed.
    digest = salted_hmac("receipt", json.dumps(invocation.args, sort_keys=True), algorithm="sha256").hexdigest()
    with locks.exclusive(f"command:{user.pk}:{zlib.crc32(str(invocation.command_id).encode()) % LOCKS_PER_USER}"):
        receipt, _ = _receipt_for(user, command, invocation, body={"argsDigest": digest})
        if receipt.status:
            return _reply_in(receipt, command)
        if receipt.body.get("argsDigest") != digest:
            raise Conflict("This commandId was used with other arguments, for a command that was cut off.")
        with progress.kept_in(receipt):
            return _run_and_record(receipt, command, run)


def _receipt_for(user: User, command: Command, invocation: Invocation, **fields: Json) -> tuple[Receipt, bool]:
    about = {"action": command.name, "project_id": _usual_spelling(invocation.project_id or ""), **fields}
    receipt, first = Receipt.objects.get_or_create(user=user, command_id=invocation.command_id, defaults=about)
    if receipt.action != command.name:
        raise Conflict(f"This commandId was already used for {receipt.action}.")
    return receipt, first


def _usual_spelling(project_id: str) -> str:
    try:
        return str(UUID(project_id))
    except ValueError:
        return ""


def _reply_in(receipt: Receipt, command: Command) -> Reply:
    return Reply(receipt.status, json.loads(vault.unseal(receipt.body)) if command.secret else receipt.body)


def _run_and_record(receipt: Receipt, command: Command, run: Callable[[], Wire]) -> Reply:
    try:
        with transaction_for(command):
            reply = _success(run())
    except Refusal as refusal:
        reply = Reply.refusing(refusal)
    receipt.status, receipt.body = reply.status, vault.seal(json.dumps(reply.body)) if command.secret else reply.body
    receipt.save()
    return reply


def _success(result: Wire) -> Reply:
    return Reply(200, {"ok": True, "result": result.dump()})
