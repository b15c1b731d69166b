"""The page that `factory watch --web` serves: HTML that follows the log."""
