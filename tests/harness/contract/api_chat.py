"""The built-in agent, with the scripted model speaking Chat Completions."""

from functools import partial

from tests.harness.api_kit import contract_agent

LACKS = {}
agent = partial(contract_agent, "chat")
