"""XPath's regular expressions, in a dialect that the `regex` package and Oxigraph read alike.

What XPath would refuse, such as `\\b` or a look-ahead, has its usual meaning. So has `\\w`, which
in XPath would take `$` and `<` but not `_`.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING

from doxa.rdf.values.literals import NoValue

if TYPE_CHECKING:
    import regex

_ESCAPES = {
    r"\s": r"[\x20\t\n\r]",
    r"\S": r"[^\x20\t\n\r]",
    r"\i": r"[\p{L}_:]",
    r"\I": r"[^\p{L}_:]",
    r"\c": r"[\p{L}\p{M}\p{Nd}._:\-]",
    r"\C": r"[^\p{L}\p{M}\p{Nd}._:\-]",
    r"\Z": r"\z",
    **{f"\\{mark}": mark for mark in "<>"},
    **{mark: f"\\{mark}" for mark in "{}"},  # The package would take `{e}` as a fuzzy match.
}
_PIECE = re.compile(
    r"\\[pPxN]\{[^}]*\}|\\.|\{[0-9]*,?[0-9]*\}|\(\?[a-zA-Z]+[:)]|\[:\w+:\]|(?:-|&&)?\[\^?\]?|.",
    re.DOTALL,
)
_OPENS = re.compile(r"(-|&&)?\[\^?\]?")
_BLOCK = re.compile(r"(\\[pP]\{)Is(?=BasicLatin|Latin[-E]|CJK|General|Currency|Combining|Private)")
"""The package takes most names after `Is` as they are, but these blocks only after `In`."""
_IN_A_REPLACEMENT = re.compile(r"\\(.?)|\$(?:\{(\w+)\}|([0-9]*))", re.DOTALL)


def portable(pattern: str, flags: str) -> str:
    """The pattern with its flags written into it. Raises NoValue for an unknown flag."""
    if set(flags) - set("smixq"):
        raise NoValue("the flags of a regular expression are s, m, i, x and q")
    start = "".join(f"(?{flag})" for flag in "im" if flag in flags)
    if "q" in flags:
        return start + "".join(f"\\x{ord(c):02x}" if c < "\x7f" else c for c in pattern)
    pieces, classes = [start], list[int]()
    for piece in _PIECE.findall(_BLOCK.sub(r"\1In", pattern)):
        if piece.startswith("\\x{"):
            piece = f"\\U{piece[3:-1]:0>8}"
        if not classes:
            flags += piece.strip("(?:)") if piece.startswith("(?") else ""
            classes += [len(pieces)] if _OPENS.fullmatch(piece) else []
            pieces.append(_outside_a_class(piece, flags))
        elif _OPENS.fullmatch(piece) and piece[0] != "[":
            # `[^a-z-[0-9]]` negates first and then subtracts, so the first part is set apart.
            pieces[classes[-1]] = "[[".join(pieces[classes[-1]].split("[", 1))
            classes.append(len(pieces))
            pieces.append(f"]{piece.replace('-', '--')}")
        else:
            pieces.append(_in_a_class(piece, pieces[-1]))
            if piece in ("]", "[]", "[^]"):
                classes.pop()
    return "".join(pieces)


def _outside_a_class(piece: str, flags: str) -> str:
    if piece == ".":
        return "(?s:.)" if "s" in flags else r"[^\n\r]"
    if piece == "$" and "m" not in flags:
        return r"\z"  # Or it would match before a final line break too.
    return "" if "x" in flags and piece in " \t\n\r" else _ESCAPES.get(piece, piece)


def _in_a_class(piece: str, last: str) -> str:
    is_special = (piece[0] in "[&|~" and not piece.startswith("[:")) or piece == last == "-"
    return f"\\{piece}" if is_special else _ESCAPES.get(piece, piece)


@lru_cache(maxsize=256)
def compiled(pattern: str, flags: str) -> "regex.Pattern[str]":
    """Raises NoValue."""
    import regex

    try:
        # Version 1 subtracts classes. Its full case folding is off, or `ss` would match `ß`.
        return regex.compile(f"(?V1)(?-f){portable(pattern, flags)}")
    except (regex.error, RecursionError) as error:
        raise NoValue(f"a regular expression is ill-formed: {getattr(error, 'msg', '')}") from None


def replace(text: str, pattern: str, replacement: str, flags: str) -> str:
    expression, end = compiled(pattern, flags), -1
    fill = (lambda _: replacement) if "q" in flags else _filler(replacement, expression.groups)

    def replaced(found: "regex.Match[str]") -> str:
        nonlocal end
        follows_a_match, end = found.end() == end, found.end()
        return "" if follows_a_match else fill(found)

    return expression.sub(replaced, text)


def _filler(replacement: str, groups: int) -> Callable[["regex.Match[str]"], str]:
    """`$12` is group 12 if there is one, and otherwise group 1 and a 2."""

    def filled(part: re.Match[str], found: "regex.Match[str]") -> str:
        escaped, name, digits = part.groups()
        if escaped is not None:
            return escaped if escaped in ("\\", "$") else part[0]
        if name and not name.isdigit():
            return found.groupdict().get(name) or ""
        if not (number := name or digits):
            raise NoValue("a $ in a replacement needs a group's number, or a \\ before it")
        length = max(1, len(str(groups)) - (int(number[: len(str(groups))]) > groups))
        group = int(number[:length])
        return ((found[group] or "") if group <= groups else "") + number[length:]

    return lambda found: _IN_A_REPLACEMENT.sub(lambda part: filled(part, found), replacement)
