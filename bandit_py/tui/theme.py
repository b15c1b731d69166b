"""The two themes. Rows name an ink, such as `good`, and never a colour."""

from functools import lru_cache

from rich.style import Style
from textual.theme import Theme

DARK, LIGHT = "factory-dark", "factory-light"
# Each is (dark, light).
INKS = {
    "ground": ("#14161f", "#fbfaf7"),
    "tile": ("#1d2130", "#f0eee8"),
    "chosen": ("#2c3450", "#dbe4f7"),
    "line": ("#363c54", "#cfccc2"),
    "text": ("#d5daf0", "#262a36"),
    "quiet": ("#8a92b2", "#656a7a"),
    "accent": ("#82aaff", "#2757c4"),
    "busy": ("#5fd0e6", "#07708a"),
    "needs": ("#f2be66", "#955c00"),
    "good": ("#93d47c", "#25752f"),
    "bad": ("#f7798e", "#c02a40"),
    "person": ("#c4a2fa", "#7340c2"),
    "added": ("#1a2e24", "#e0f3df"),
    "removed": ("#37202a", "#fbe4e4"),
}
# What Rich's highlighter calls them.
_SYNTAX = {"blue": "person", "cyan": "busy", "green": "accent", "yellow": "needs", "dim": "quiet"}
_SYNTAX |= {"magenta": "person", "red": "bad", "bright_black": "quiet", "bright_blue": "accent"}
COLUMN_INKS = {"in-progress": "busy", "review": "needs", "done": "good"}


def themes() -> list[Theme]:
    return [_theme(name) for name in (DARK, LIGHT)]


@lru_cache(maxsize=4096)
def style_of(words: str, theme: str) -> Style:
    """As in "bold good on tile". A word that starts with @ is the action that a click runs."""
    inks, style = _inks(theme), Style()
    plain = [_SYNTAX.get(word, word) for word in words.split() if word[0] != "@"]
    if plain:
        style = Style.parse(" ".join(inks.get(word, word) for word in plain))
    action = words.partition("@")[2].partition(" ")[0]
    return style + Style(meta={"action": action}) if action else style


def _inks(theme: str) -> dict[str, str]:
    return {name: pair[theme == LIGHT] for name, pair in INKS.items()}


def _theme(name: str) -> Theme:
    inks = _inks(name)
    return Theme(
        name=name,
        dark=name == DARK,
        primary=inks["accent"],
        secondary=inks["busy"],
        accent=inks["person"],
        warning=inks["needs"],
        error=inks["bad"],
        success=inks["good"],
        foreground=inks["text"],
        background=inks["ground"],
        surface=inks["tile"],
        panel=inks["chosen"],
        variables={f"ink-{ink}": colour for ink, colour in inks.items()},
    )
