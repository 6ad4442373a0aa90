"""The events of a chat: those that a runtime reports, and those that the engine adds."""

from typing import Literal

from adeproj.core.wire import Json, Wire
from adeproj.providers.events import Reasoning, Text, ToolCall, ToolResult, Usage

Ending = Literal["completed", "interrupted", "failed"]
CompactionReason = Literal["manual", "threshold", "runtime", "overflow"]


class UserMessageEvent(Wire):
    """Sent again, with the same `steerId`, when a queued message is delivered or cancelled."""

    type: Literal["user_message"] = "user_message"
    text: str
    author: str
    origin: str
    steer_id: str
    delivery_state: Literal["queued", "delivered", "failed"]


class Status(Wire):
    type: Literal["status"] = "status"
    turn_status: Literal["started"] | Ending
    provider: str
    model: str


class Done(Wire):
    type: Literal["done"] = "done"
    status: Ending
    usage: Usage | None = None


class Error(Wire):
    type: Literal["error"] = "error"
    message: str
    error_info: str


class SystemNotice(Wire):
    type: Literal["system_notice"] = "system_notice"
    notice_kind: Literal["model_switch", "recovery"]
    message: str


class ContextCompact(Wire):
    type: Literal["context_compact"] = "context_compact"
    trigger: Literal["manual", "auto"]
    reason: CompactionReason
    pre_tokens: int


class ApprovalRequest(Wire):
    type: Literal["approval_request"] = "approval_request"
    item_id: str
    kind: Literal["command", "file_change", "tool_call"]
    description: str


class PendingInputResolved(Wire):
    type: Literal["pending_input_resolved"] = "pending_input_resolved"
    item_id: str
    resolution: str
    author: str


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
    | ApprovalRequest
    | PendingInputResolved
)


class Envelope(Wire):
    session_id: str
    sequence: int
    timestamp: str
    event: Json
