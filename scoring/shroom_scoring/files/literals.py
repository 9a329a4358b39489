"""Parse lists and objects as Python, NumPy and PyTorch print them.

`ast.literal_eval` reads only Python's notation, and takes kilobytes of memory for each value.
"""

import ast
import math
import re
import warnings
from typing import Any

_WRAPPER = r"(?:np\.\w+|array|tensor|list)\("
_START = re.compile(rf"\s*+(?:[\[{{]|{_WRAPPER})")
_TOKEN = re.compile(
    rf"""[\s,:]*+(?:
        (?P<option>[a-z_]+=(?:\([^()]*\)|[^\s,()]+))  # such as dtype=int64
      | (?P<open>[\[{{(]|{_WRAPPER})
      | (?P<close>[\]}})])
      | (?P<text>'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+")
      | (?P<word>[^\s,:\[\]{{}}()]+)
    )""",
    re.VERBOSE,
)
_WORDS = {
    "True": True,
    "False": False,
    "None": None,
    "np.True_": True,
    "np.False_": False,
    "nan": math.nan,
}
_CLOSERS = {"[": "]", "{": "}", "(": ")"}
_DEEPEST = 64


def looks_like_literal(text: str) -> bool:
    return bool(_START.match(text))


def parse_literal(text: str) -> Any:
    """Return a printed value as JSON would hold it. Raises `ValueError` if it isn't one.

    Commas are optional, since NumPy prints none.
    """
    values: list[Any] = []
    around: list[tuple[str, list[Any]]] = []
    for token in _TOKEN.finditer(text.strip(" \t\r\n,:")):
        if word := token["word"]:
            values.append(_word(word))
        elif quoted := token["text"]:
            values.append(_text(quoted))
        elif opener := token["open"]:
            around.append((opener, values))
            values = []
            if len(around) > _DEEPEST:
                raise ValueError("It is nested too deeply.")
        elif closer := token["close"]:
            if not around or _CLOSERS[around[-1][0][-1]] != closer:
                raise ValueError("The brackets don't match.")
            opener, outer = around.pop()
            outer.append(_container(opener, values))
            values = outer
    if around or len(values) != 1:
        raise ValueError("It is not one whole value.")
    return values[0]


def _word(word: str) -> Any:
    if word in _WORDS:
        return _WORDS[word]
    return int(word) if word.lstrip("+-").isdecimal() else float(word)


def _text(quoted: str) -> str:
    if "\\" not in quoted:
        return quoted[1:-1]
    try:
        with warnings.catch_warnings(action="ignore"):  # about unknown escapes
            return str(ast.literal_eval(quoted))
    except SyntaxError as error:
        raise ValueError(error.msg) from None


def _container(opener: str, values: list[Any]) -> Any:
    if opener in ("[", "("):
        return values
    if opener == "{":
        return dict(zip(map(str, values[::2]), values[1::2], strict=True))
    [wrapped] = values
    return wrapped
