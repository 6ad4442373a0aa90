"""The events of a chat: those that a runtime reports, and those that the engine adds."""

from typing import Literal

from pydantic import Field

from adeproj.core.wire import Json, Timestamp, Wire
from adeproj.providers.events import Reasoning, Text, ToolCall, ToolResult

Ending = Literal["completed", "interrupted", "failed"]
CompactionReason = Literal["manual", "threshold", "rotation", "runtime", "overflow"]
DeliveryState = Literal["queued", "dispatched", "held", "delivered", "inline", "unprocessed", "failed"]
QuestionKind = Literal["question", "structured_question", "plan_approval", "model_selection"]


class AttachmentRef(Wire):
    path: str
    type: Literal["image", "file"]
    filename: str
    mime_type: str
    size: int
    url: str


class UserMessageEvent(Wire):
    """Sent again, with the same `steerId`, whenever a waiting message is edited or its state changes."""

    type: Literal["user_message"] = "user_message"
    text: str
    attachments: list[AttachmentRef] = Field(default_factory=list)
    author: str
    origin: str
    steer_id: str
    delivery_state: DeliveryState
    handed_over: bool = False
    """The runtime has this dispatched message, so it can't be taken back."""
    replaces: str | None = None
    """The `steerId` of the cancelled message that this one restores."""


class Status(Wire):
    type: Literal["status"] = "status"
    turn_status: Literal["started"] | Ending
    provider: str
    model: str


class Tokens(Wire):
    input_tokens: int
    output_tokens: int


class Done(Wire):
    type: Literal["done"] = "done"
    status: Ending
    usage: Tokens | None = None
    cost_usd: float | None = None
    """Null if any part of it is unknown."""
    usage_estimated: bool = False
    """The vendor did not report all of it, as for an answer that was stopped."""
    context_tokens: int | None = None
    context_window: int | None = None


class Error(Wire):
    type: Literal["error"] = "error"
    message: str
    error_info: str


class SystemNotice(Wire):
    type: Literal["system_notice"] = "system_notice"
    notice_kind: Literal[
        "model_switch",
        "model_fallback",
        "recovery",
        "retry",
        "cap_warning",
        "cap_reached",
        "images_unseen",
        "no_tools",
        "attachment_partial",
    ]
    message: str
    retry_at: Timestamp | None = None
    discarded_items: list[str] = Field(default_factory=list)
    """The text of an answer that broke off. The next try starts over, so it is no part of the answer."""


class ContextCompact(Wire):
    type: Literal["context_compact"] = "context_compact"
    trigger: Literal["manual", "auto"]
    reason: CompactionReason
    pre_tokens: int


class Place(Wire):
    """Where in a chat something was said."""

    session_id: str
    turn_id: str
    sequence: int
    is_aside: bool = False
    """It is in one of a project's other chats, and not in its thread."""


class RecalledItem(Wire):
    kind: str
    key: str
    author: str
    at: Timestamp
    snippet: str
    place: Place | None


class MemoryRecalled(Wire):
    """What the model was shown from outside its window, for this turn."""

    type: Literal["memory_recalled"] = "memory_recalled"
    items: list[RecalledItem]


class TranscriptErased(Wire):
    """Earlier events were changed. A client drops those that it holds, and loads them again."""

    type: Literal["transcript_erased"] = "transcript_erased"
    author: str


class ApprovalRequest(Wire):
    type: Literal["approval_request"] = "approval_request"
    item_id: str
    kind: Literal["command", "file_change", "tool_call"]
    description: str
    detail: Json
    """The call's `tool` and `args`."""
    session_scope: str
    """What accepting it for the session would cover."""
    wall: str | None = None
    """The rule that holds it. Such a call can't be accepted for the session."""
    by_own_rule: bool = False
    """Only the chat's permission mode or policy asks, and no wall."""
    sandboxed: bool = False
    """Even with a yes, it runs within the sandbox."""


class Option(Wire):
    label: str
    value: str
    description: str = ""
    recommended: bool = False


class Question(Wire):
    id: str
    header: str = ""
    question: str
    options: list[Option] = Field(default_factory=list)
    multi_select: bool = False
    allows_freeform: bool = True


class QuestionRequest(Wire):
    type: Literal["question_request"] = "question_request"
    item_id: str
    kind: QuestionKind
    description: str = ""
    """The plan, for `plan_approval`."""
    questions: list[Question]


class PendingInputResolved(Wire):
    type: Literal["pending_input_resolved"] = "pending_input_resolved"
    item_id: str
    resolution: str
    author: str
    by_agent: bool = False
    """The CTO decided, in a turn of the author's."""
    for_session: bool = False
    answers: dict[str, list[str]] = Field(default_factory=dict)
    response_text: str = ""


ChatEvent = (
    Text
    | Reasoning
    | ToolCall
    | ToolResult
    | UserMessageEvent
    | Status
    | Done
    | Error
    | SystemNotice
    | ContextCompact
    | MemoryRecalled
    | TranscriptErased
    | ApprovalRequest
    | QuestionRequest
    | PendingInputResolved
)


class Envelope(Wire):
    session_id: str
    sequence: int
    timestamp: str
    event: Json
