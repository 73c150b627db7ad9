class Error(Exception):
    """A failure. `kind` is the protocol's, or `unavailable` when no daemon answers."""

    def __init__(self, message: str, kind: str = "failed") -> None:
        super().__init__(message)
        self.kind = kind


class InputError(Error, ValueError):
    """A failure that the caller can correct."""

    def __init__(self, message: str, kind: str = "bad_input") -> None:
        super().__init__(message, kind)
