"""Words what a check ran on. The stored names of the sides are not for people."""

from bandit_py.core.events.results import Side

SIDES: dict[Side, str] = {
    "base": "on the base",
    "candidate": "on the card's work",
    "yardstick": "on the card's work with the base's tests",
    "base+tests": "on the base with the new tests",
}
