"""The error that users are meant to see."""


class ShrError(ValueError):
    """A problem that the user can fix. Commands print its one-line message, not a traceback."""
