"""Errors whose message is meant for the user."""


class TrapError(Exception):
    """Something the user can put right; the message names the cause and, if it can, the fix."""


class ConfigError(TrapError):
    pass


class DeviceError(TrapError):
    pass


class StoreError(TrapError):
    pass


class DamagedError(StoreError):
    """A database file is corrupt."""


class BusyError(TrapError):
    """Another process is the trap's writer."""


class NoPhotoError(TrapError):
    """The folder that stands in for a camera has no photo left."""
