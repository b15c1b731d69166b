"""What a user can do. Every face calls these."""
