"""Errors whose message is meant for the user."""


class TrapdetectError(Exception):
    """Something the user can put right; the message names the cause."""


class ImageError(TrapdetectError):
    pass


class ModelError(TrapdetectError):
    pass


class DatasetError(TrapdetectError):
    pass
