"""What the factory learns from its own log: which agent, which lever, which lesson."""
