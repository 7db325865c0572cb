"""Cut a JSON array into the texts of its items, without holding all of it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

_BLOCK = 1 << 20
_BLANKS = " \t\r\n"
_SPACE = re.compile(f"[{_BLANKS}]*")
_AFTER_ITEM = re.compile(rf"[{_BLANKS}]*([,\]])")
_DECODER = json.JSONDecoder()


def items(file: IO[str]) -> Iterator[str]:
    """Raises `ValueError` where the text is anything but an array of one or more items."""
    text, start, mark = file.read(_BLOCK).lstrip(_BLANKS), 1, ","
    if not text.startswith("["):
        raise ValueError("This is no array.")
    while mark == ",":
        if after := _after_item(text, start):
            yield text[start : after.start()]
            start, mark = after.end(), after[1]
        elif more := file.read(max(_BLOCK, len(text) - start)):
            text, start = text[start:] + more, 0
        else:
            raise ValueError("The array does not end.")
    if (text[start:] + file.read()).strip(_BLANKS):
        raise ValueError("There is more after the array.")


def _after_item(text: str, start: int) -> re.Match[str] | None:
    """The comma or bracket that ends the item, if the text reaches so far."""
    with suppress(ValueError, RecursionError):
        if space := _SPACE.match(text, start):
            return _AFTER_ITEM.match(text, _DECODER.raw_decode(text, space.end())[1])
    return None
