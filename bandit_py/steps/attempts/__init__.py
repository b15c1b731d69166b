"""The steps that choose among a card's attempts: compare, settle and adopt."""
