"""Tells what pays for an agent's turns: a subscription, a key, a cloud account or nothing."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from bandit_py.core.config.model_names import provider_of
from bandit_py.core.config.profile import Profile

_COLOUR = re.compile(r"\x1b\[[\d;]*m")


@dataclass(frozen=True)
class Cloud:
    """A cloud that serves models, and where its libraries look for a login."""

    name: str
    folder: str
    variables: tuple[str, ...]  # With any of these, the folder is not needed.


CLOUDS = {
    "bedrock": Cloud(
        "Amazon Bedrock",
        "~/.aws",
        (
            "AWS_BEARER_TOKEN_BEDROCK",
            "AWS_ACCESS_KEY_ID",
            "AWS_SHARED_CREDENTIALS_FILE",
            "AWS_WEB_IDENTITY_TOKEN_FILE",
            "CLAUDE_CODE_SKIP_BEDROCK_AUTH",
        ),
    ),
    "vertex": Cloud(
        "Google Vertex AI",
        "~/.config/gcloud",
        ("GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_API_KEY", "CLAUDE_CODE_SKIP_VERTEX_AUTH"),
    ),
    "azure": Cloud(
        "Microsoft Azure",
        "~/.azure",
        (
            "ANTHROPIC_FOUNDRY_API_KEY",
            "AZURE_API_KEY",
            "AZURE_OPENAI_API_KEY",
            "AZURE_CLIENT_SECRET",
            "CLAUDE_CODE_SKIP_FOUNDRY_AUTH",
        ),
    ),
}


@dataclass(frozen=True)
class Payment:
    """What pays for the turns of one agent on one model."""

    source: str  # It completes "paid by".
    by_token: bool = True
    variable: str | None = None  # The one that made the agent choose this source.
    login_folder: str | None = None  # What the agent must be able to read.

    def describe(self) -> str:
        """Return the source as a phrase, such as "paid by your subscription"."""
        return f"paid by {self.source}{', per token' if self.by_token else ''}"


LOCAL = Payment("nobody, since the model is local", by_token=False)
LOCAL_PROVIDERS = ("ollama", "lmstudio", "llamacpp")


def find_payment(
    profile: Profile, model: str | None, env: Mapping[str, str], status: str
) -> Payment | None:
    """Return what pays for a program's turns, or None if nothing shows it.

    `status` is what the program printed when it was asked for its login.
    """
    provider = (provider_of(model) or "").lower()
    if provider in LOCAL_PROVIDERS:
        return local_payment(str(model))
    if profile.key_env:
        return Payment(f"the API key in ${profile.key_env}")
    if cloud := next((CLOUDS[word] for word in provider.split("-") if word in CLOUDS), None):
        return _cloud_payment(cloud, env)
    said = _COLOUR.sub("", status).lower()
    for payer in profile.payers:
        if not provider and "{provider}" in f"{payer.variable}{payer.says}":
            continue
        variable = (payer.variable or "").replace("{provider}", provider.replace("-", "_").upper())
        words = (payer.says or "").lower().replace("{provider}", provider.replace("-", " "))
        if words not in said or (variable and not env.get(variable)):
            continue
        if payer.name in CLOUDS:
            return _cloud_payment(CLOUDS[payer.name], env)
        source = f"{payer.name} in ${variable}" if variable else payer.name
        return Payment(source, payer.by_token, variable or None)
    return None


def local_payment(model: str) -> Payment:
    """Return what pays for a model of a local server. Ollama passes some on to its own cloud."""
    if model.endswith((":cloud", "-cloud")):
        return Payment("your Ollama account", by_token=False)
    return LOCAL


def _cloud_payment(cloud: Cloud, env: Mapping[str, str]) -> Payment:
    """Return the payment by a cloud account, with its login's folder if no variable replaces it."""
    folder = None if any(map(env.get, cloud.variables)) else cloud.folder
    return Payment(f"your {cloud.name} account", login_folder=folder)
