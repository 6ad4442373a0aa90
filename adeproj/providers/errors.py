from adeproj.core.errors import Refusal


class ProviderError(Refusal):
    """A runtime could not answer. The text is shown in the chat, so it says what to do."""

    code = "provider_error"


class ModelNotReady(ProviderError):
    """The model lacks a key, a login or a server."""

    code = "model_not_ready"


class ContextOverflow(ProviderError):
    """The request did not fit the model's window."""

    code = "context_overflow"
