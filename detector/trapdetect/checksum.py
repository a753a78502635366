"""Tells a model file whose weights have been damaged, which ONNX itself would not notice.

It covers the file up to the metadata, so the thresholds there can still be edited.
"""

import hashlib

CHECKSUM_KEY = "trapwatch.checksum"


def checksum_of(content: bytes) -> str:
    return f"{len(content)} {hashlib.sha256(content).hexdigest()}"


def matches(content: bytes, checksum: str) -> bool:
    length = checksum.partition(" ")[0][:12]
    return length.isdecimal() and checksum_of(content[: int(length)]) == checksum
