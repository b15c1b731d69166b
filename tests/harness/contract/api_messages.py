"""The built-in agent, with the scripted model speaking Anthropic's Messages."""

from functools import partial

from tests.harness.api_kit import contract_agent

LACKS = {}
agent = partial(contract_agent, "messages")
