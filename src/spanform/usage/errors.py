"""Why a response gave no usage record."""


class UsageError(ValueError):
    """The base of the errors below."""


class NotAnObjectError(UsageError):
    """The response is not a dict."""


class UnrecognizedUsageError(UsageError):
    """The response has no provider's usage in it."""


class AmbiguousUsageError(UsageError):
    """The usage fits two providers that count differently."""


class InvalidCountError(UsageError):
    """A count is missing, or is not a non-negative whole number."""


class MissingModelError(UsageError):
    """Neither the response nor the caller names the model."""
