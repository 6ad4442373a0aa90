from typing import Annotated, Any, Literal, Self

from django.utils import timezone
from pydantic import ConfigDict, Field, StringConstraints, field_validator, model_validator

from adeproj.core.errors import InvalidArgument
from adeproj.core.text import one_line
from adeproj.core.wire import Json, Timestamp, Wire
from adeproj.providers import runtimes
from adeproj.providers.protocol import Selection

Personality = Literal["strategic", "professional", "hands_on", "casual", "minimal", "custom"]
Prose = Annotated[str, StringConstraints(max_length=8000)]

NESTED = ("communicationStyle", "modelPreferences", "memoryPolicy")
KEPT_BY_SERVER = frozenset({"version", "updatedAt", "onboardingState"})
NOT_PROSE = ("personality", *NESTED, *KEPT_BY_SERVER)
"""The settings that forgetting leaves alone."""


class CommunicationStyle(Wire):
    verbosity: Literal["concise", "detailed", "adaptive"] = "adaptive"
    proactivity: Literal["reactive", "balanced", "proactive"] = "balanced"
    escalation_threshold: Literal["low", "medium", "high"] = "medium"


class MemoryPolicy(Wire):
    auto_compact: bool = True
    compaction_threshold: float = Field(0.7, ge=0.1, le=1)
    note_decisions: bool = True
    """After turns, a model notes the decisions that people made."""
    pre_compaction_flush: bool = True
    """Part of the file format. The flush always runs."""
    temporal_decay_half_life_days: float = Field(30, gt=0, allow_inf_nan=False)
    """Part of the file format. Nothing decays."""


class OnboardingState(Wire):
    completed_steps: list[str] = Field(default_factory=list)
    dismissed_at: Timestamp | None = None
    completed_at: Timestamp | None = None


class Identity(Wire):
    model_config = ConfigDict(extra="allow")  # a file's unknown keys are kept

    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=60)] = "CTO"
    version: int = 1
    updated_at: Timestamp = Field(default_factory=timezone.now)
    personality: Personality = "strategic"
    persona: Prose = ""
    custom_personality: Prose = ""
    system_prompt_extension: Prose = ""
    constraints: list[Prose] = Field(default_factory=list, max_length=100)
    communication_style: CommunicationStyle = Field(default_factory=CommunicationStyle)
    model_preferences: Selection = runtimes.DEFAULT_SELECTION
    memory_policy: MemoryPolicy = Field(default_factory=MemoryPolicy)
    onboarding_state: OnboardingState = Field(default_factory=OnboardingState)

    @model_validator(mode="before")
    @classmethod
    def _null_means_default(cls, value: Any) -> Any:
        return {key: item for key, item in value.items() if item is not None} if isinstance(value, dict) else value

    @field_validator("name")
    @classmethod
    def _on_one_line(cls, name: str) -> str:
        return one_line(name)

    def patched(self, patch: Json) -> Self:
        """A shallow merge, one level deeper for the nested settings."""
        merged = self.dump()
        for key, value in patch.items():
            nested = key in NESTED and isinstance(value, dict)
            merged[key] = merged[key] | _with_model_id_applied(value) if nested else value
        identity = self.parse(merged)
        identity.model_preferences = runtimes.checked(identity.model_preferences)
        return identity


def check_patch(patch: Json) -> None:
    """A caller may set only the settings that exist, and none that the server keeps."""
    known = Identity().dump()
    settable = known.keys() - KEPT_BY_SERVER
    unknown = [key for key in patch if key not in settable]
    for key in NESTED:
        if isinstance(patch.get(key), dict):
            unknown += [f"{key}.{inner}" for inner in _with_model_id_applied(patch[key]) if inner not in known[key]]
    if unknown:
        raise InvalidArgument(f"These can't be set: {', '.join(unknown)}. There are: {', '.join(sorted(settable))}.")


def _with_model_id_applied(settings: Json) -> Json:
    """`modelId` is the full name of a `model` that is given in short, or not at all."""
    rest = {key: value for key, value in settings.items() if key != "modelId"}
    if settings.get("modelId") and "/" not in str(settings.get("model")):
        rest["model"] = settings["modelId"]
    return rest
