"""A model's answer outside any turn, such as a summary. It is paid for and capped like a turn."""

import asyncio
import tempfile
from pathlib import Path

from django.db import close_old_connections

from adeproj.accounts.models import User
from adeproj.chat.context import model_access
from adeproj.chat.models import Session
from adeproj.chat.running import warm
from adeproj.chat.usage import caps, ledger
from adeproj.chat.usage.estimates import TokenEstimator
from adeproj.core.background import loop
from adeproj.core.text import estimate_tokens
from adeproj.providers import runtimes
from adeproj.providers.events import Retrying, RuntimeEvent, Text, ToolCall, Usage
from adeproj.providers.protocol import Effect, Selection, Setup, Steer, ToolOutcome, TurnRequest
from adeproj.providers.sandboxing.sandboxed import converse
from adeproj.sandbox.confinement import Confinement

NO_TOOLS = "No tool can be used here. Answer in text."


class _Listener:
    """A host that keeps the answer and allows nothing."""

    def __init__(self, input_tokens: int) -> None:
        self.steers: asyncio.Queue[Steer] = asyncio.Queue()
        self.texts: list[Text] = []
        self._estimator = TokenEstimator(input_tokens)
        self.usage: list[Usage] = []

    def emit(self, event: RuntimeEvent) -> None:
        event = self._estimator.completed(event)
        if isinstance(event, Text):
            self.texts.append(event)
        elif isinstance(event, Retrying):
            self.texts = [each for each in self.texts if each.item_id not in event.discarded_items]
        elif isinstance(event, Usage):
            self.usage.append(event)

    async def judge(self, call: ToolCall, effect: Effect) -> ToolOutcome:
        return ToolOutcome.refusal(NO_TOOLS)

    async def run_tool(self, call: ToolCall) -> ToolOutcome:
        return ToolOutcome(NO_TOOLS, succeeded=False)

    async def clip(self, text: str) -> str:
        return text

    async def before_compaction(self) -> None:
        pass


def complete(
    session: Session,
    *,
    instructions: str,
    text: str,
    seconds: float,
    selection: Selection | None = None,
    user: User | None = None,
) -> str:
    """Return the answer of the chat's model, or of another. It counts for the chat, and for `user` or its owner."""
    user_id = user.pk if user else session.owner_id
    if standing := caps.reached(session.project_id, user_id):
        raise caps.CapReached(standing.stop_message)
    selection = selection or session.next_selection
    credentials = model_access.credentials()
    listener = _Listener(estimate_tokens(instructions + text))
    window = model_access.describe(selection, user).context_window
    close_old_connections()  # the wait is long, and connections are few
    try:
        with tempfile.TemporaryDirectory() as empty_folder:
            setup = Setup(
                selection=selection,
                credentials=credentials,
                context_window=window,
                confinement=Confinement(workspace=Path(empty_folder)),
                system_prompt=instructions,
                bare=True,
            )
            loop.wait_for(_run(TurnRequest(setup=setup, history=[], prompt=text), listener, seconds))
    finally:
        for usage in listener.usage:
            ledger.record(session, None, selection, usage, user_id)
    return "".join(each.text for each in listener.texts)


async def _run(request: TurnRequest, listener: _Listener, seconds: float) -> None:
    conversation = converse(await runtimes.load(request.setup.selection.provider), model_access.launcher())
    try:
        await asyncio.wait_for(conversation.run(request, listener), seconds)
    finally:
        await warm.close(conversation)
