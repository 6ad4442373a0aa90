"""The ways to set Codex up that this server can't hand to it, and what to do about each."""

from adeproj.providers.codex import needs
from adeproj.providers.sandboxing import own_settings


def problem() -> str | None:
    """Return why Codex can't run here although its user has set it up, if that is so."""
    file = needs.users_folder() / "config.toml"
    config = own_settings.read(file)
    if (provider := config.get("model_provider", "openai")) != "openai":
        return (
            f"Codex is set up for the provider {provider} in {file}, whose credentials this server does not give to "
            "agents. If it speaks the Responses API, save its address and key in Settings, as the OpenAI gateway "
            "address and the OpenAI API key."
        )
    if config.get("cli_auth_credentials_store") in ("keyring", "auto"):
        return (
            "Codex keeps its login in the system's keyring, which a sandbox can't reach. "
            f'Set `cli_auth_credentials_store = "file"` in {file} and run `codex login` again, '
            "or save an OpenAI API key in Settings."
        )
    return None
