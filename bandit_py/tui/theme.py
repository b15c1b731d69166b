"""The dark and the light theme. Rows name a colour by its purpose, such as `good`."""

from functools import lru_cache

from rich.style import Style
from textual.theme import Theme

DARK = "factory-dark"
LIGHT = "factory-light"
# Each colour's value in the dark theme and in the light one.
PALETTE = {
    "background": ("#14161f", "#fbfaf7"),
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
# The palette's name for each colour that Rich's syntax highlighter uses.
_SYNTAX_COLOURS = {
    "blue": "person",
    "cyan": "busy",
    "green": "accent",
    "yellow": "needs",
    "dim": "quiet",
    "magenta": "person",
    "red": "bad",
    "bright_black": "quiet",
    "bright_blue": "accent",
}
COLUMN_COLOURS = {"in-progress": "busy", "review": "needs", "done": "good"}


def themes() -> list[Theme]:
    """Return the dark and the light theme, for Textual to register."""
    return [_theme(name) for name in (DARK, LIGHT)]


@lru_cache(maxsize=4096)
def style_of(words: str, theme: str) -> Style:
    """Return the Rich style for words such as "bold good on tile", in a theme's colours.

    A word that starts with @ is the action that a click runs.
    """
    colours = _colours(theme)
    style = Style()
    plain = [_SYNTAX_COLOURS.get(word, word) for word in words.split() if word[0] != "@"]
    if plain:
        style = Style.parse(" ".join(colours.get(word, word) for word in plain))
    action = words.partition("@")[2].partition(" ")[0]
    return style + Style(meta={"action": action}) if action else style


def _colours(theme: str) -> dict[str, str]:
    """Return the value of each named colour in this theme."""
    return {name: light if theme == LIGHT else dark for name, (dark, light) in PALETTE.items()}


def _theme(name: str) -> Theme:
    """Build the Textual theme of this name, with a `$colour-NAME` variable for each colour."""
    colours = _colours(name)
    return Theme(
        name=name,
        dark=name == DARK,
        primary=colours["accent"],
        secondary=colours["busy"],
        accent=colours["person"],
        warning=colours["needs"],
        error=colours["bad"],
        success=colours["good"],
        foreground=colours["text"],
        background=colours["background"],
        surface=colours["tile"],
        panel=colours["chosen"],
        variables={f"colour-{key}": colour for key, colour in colours.items()},
    )
