"""Fonts for the names in figures, which may be in any script."""

from functools import cache

from matplotlib import font_manager, patheffects
from matplotlib.figure import Figure
from matplotlib.text import Text
from noto_cjk_sans_jp_regular import FONT_PATH

_USUAL = ("STIXGeneral", "DejaVu Sans")
"""The first matches a paper's Times, and is embedded in a third of the time that DejaVu takes."""
_CJK = "Noto Sans CJK JP"
"""It comes with a package, and has Chinese and Korean characters as well as Japanese."""
_IF_INSTALLED = ("Noto Sans Devanagari", "Noto Sans Thai")


@cache
def families() -> tuple[str, ...]:
    """Return the names of the fonts to draw with, in the order in which to try them."""
    font_manager.fontManager.addfont(str(FONT_PATH))
    installed = set(font_manager.get_font_names())
    return *_USUAL, _CJK, *(name for name in _IF_INSTALLED if name in installed)


@cache
def _characters(family: str) -> frozenset[int]:
    return frozenset(font_manager.get_font(font_manager.findfont(family)).get_charmap())


def _is_in(names: tuple[str, ...], char: str) -> bool:
    return any(ord(char) in _characters(name) for name in names)


def drawable(text: str) -> str:
    """Replace the characters that no font has by stand-ins such as `[U+1F9A4]`, not by boxes."""
    return "".join(char if _is_in(families(), char) else f"[U+{ord(char):04X}]" for char in text)


def outline_other_scripts(figure: Figure) -> None:
    """Draw texts that need more than the usual fonts as shapes.

    Matplotlib would embed the CJK font under the wrong type, which PDF checkers reject.
    """
    for text in figure.findobj(Text):
        if not all(char.isspace() or _is_in(_USUAL, char) for char in text.get_text()):
            text.set_path_effects([patheffects.Normal()])
