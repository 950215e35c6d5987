"""Counts and names, as messages give them."""

from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    plural = noun[:-1] + "ies" if noun.endswith("y") else noun + "s"
    return f"{count:,} {noun if count == 1 else plural}"


def listed(names: Sequence[str], most: int = 6) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(f"“{name}”" for name in names[:most]) + more


def printable(text: str) -> str:
    """A label must not be able to move the cursor."""
    return "".join(character if character.isprintable() else "?" for character in text)
