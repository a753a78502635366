"""Makes text from outside safe to show or store."""


def printable(text: object) -> str:
    """Escape control characters, and the bytes of a file name that are not UTF-8."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))
