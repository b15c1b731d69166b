"""What pays for an agent's turns, given what its real program prints about its login."""

from pathlib import Path

import pytest

from bandit_py.core.payment import find_payment
from bandit_py.harness.profiles import load_profiles

PROFILES = load_profiles(Path("/no/such/folder"))
BEDROCK = '{"authMethod": "third_party", "apiProvider": "bedrock"}'
OPENCODE = "●  OpenAI \x1b[90moauth\n●  Anthropic \x1b[90mANTHROPIC_API_KEY"


@pytest.mark.parametrize(
    ("agent", "model", "variable", "status", "source", "by_token"),
    [
        ("claude", None, "X", '"authMethod": "claude.ai"', "your Claude subscription", False),
        ("claude", None, "ANTHROPIC_API_KEY", "", "the API key in $ANTHROPIC_API_KEY", True),
        ("claude", None, "ANTHROPIC_API_KEY", BEDROCK, "your Amazon Bedrock account", True),
        ("claude", "ollama/x", "ANTHROPIC_API_KEY", "", "nobody, since the model is local", False),
        ("claude", "ollama/x:cloud", "X", "", "your Ollama account", False),
        ("codex", None, "OPENAI_API_KEY", "using ChatGPT", "your ChatGPT subscription", False),
        ("codex", None, "CODEX_API_KEY", "using ChatGPT", "the API key in $CODEX_API_KEY", True),
        ("opencode", "openai/x", "OPENAI_API_KEY", OPENCODE, "your subscription", False),
        ("pi", "google-vertex/x", "X", "", "your Google Vertex AI account", True),
    ],
)
def test_the_first_payer_whose_signs_show_pays(agent, model, variable, status, source, by_token):
    payment = find_payment(PROFILES[agent], model, {variable: "set"}, status)
    assert (payment.source, payment.by_token) == (source, by_token)


@pytest.mark.parametrize("model", [None, "groq/x"])
def test_the_login_of_another_provider_is_not_taken_for_the_models(model):
    assert find_payment(PROFILES["opencode"], model, {"_API_KEY": "set"}, OPENCODE) is None


@pytest.mark.parametrize(("key", "folder"), [("", "~/.aws"), ("set", None)])
def test_a_cloud_needs_its_folder_only_without_a_key(key, folder):
    payment = find_payment(PROFILES["claude"], None, {"AWS_ACCESS_KEY_ID": key}, BEDROCK)
    assert payment.login_folder == folder
