"""The Agent Client Protocol, version 1: https://agentclientprotocol.com/protocol/overview"""
