"""Makes text from outside safe to show or store."""

import re


def is_plain_name(text: str) -> bool:
    """Fit for a topic, a URL and a file's name."""
    return re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", text) is not None


def printable(text: object) -> str:
    """Escape control characters, and the bytes of a file name that are not UTF-8."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))
