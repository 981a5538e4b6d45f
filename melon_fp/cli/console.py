"""Text for a terminal: in its own encoding, and in the words of the command line."""

import os
import re
import sys
from collections.abc import Container
from typing import TextIO

_STAND_INS = {"├": "|", "└": "`", "│": "|", "─": "-", "→": "->", "↓": "v", "…": "...", "·": "*"}
_STAND_INS |= {"≤": "<=", "≥": ">=", "≠": "!=", "∈": "in", "∉": "not in", "–": "-", "²": "2"}
_RENAMED = {
    "max_leaf_nodes": "max_leaves",
    "predict_proba_many": "probabilities",
    "prune_cost_complexity": "alpha",
    "prune_pessimistic": "pessimistic",
}
_LITERAL = r"""(?:"[^"]*"|'[^']*')"""
# Quoted text is the user's own. It is matched first, only to be passed over.
_OPTION = re.compile(
    rf"(?<!\w){_LITERAL}"
    rf"|\b(?P<name>[a-z_]+)(?:=(?P<value>{_LITERAL}|[\[(](?:{_LITERAL}|[, ])*[\])]|\w*)|\b)"
)


def write(stream: TextIO, text: str) -> None:
    """Write text. Of what the stream cannot encode, signs become ASCII and the rest is escaped."""
    encoding = stream.encoding or "utf-8"
    for sign, stand_in in _STAND_INS.items():
        if not sign.encode(encoding, "ignore"):
            text = text.replace(sign, stand_in)
    stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
    stream.flush()


def abandon_output() -> None:
    """Keep Python from failing again when it flushes a broken stream at exit."""
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), sys.stdout.fileno())


def flag_for(option: str) -> str:
    """Return the flag that sets a library option."""
    return "--" + option.replace("_", "-")


def in_flags(message: str, options: Container[str]) -> str:
    """Return a library message with each of `options` spelled as its flag.

    >>> in_flags("Column 'task=' is odd. Pass ignore=['a', 'b'] or task=.", {"ignore", "task"})
    "Column 'task=' is odd. Pass --ignore 'a' --ignore 'b' or --task."
    """

    def reworded(match: re.Match[str]) -> str:
        name, value = _RENAMED.get(match["name"], match["name"]), match["value"]
        # A bare word such as "target" is English, unless it heads a complaint about its value.
        is_code = value is not None or "_" in match[0] or message.startswith(" must", match.end())
        if name not in options or not is_code:
            return match[0]
        if value == "[]":
            value = '""'
        if value == "False":
            return flag_for(f"no_{name}")
        values = re.findall(rf"{_LITERAL}|\w+", value) if value and value != "True" else []
        return " ".join(f"{flag_for(name)} {item}" for item in values) or flag_for(name)

    return _OPTION.sub(reworded, message)
