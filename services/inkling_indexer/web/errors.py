class Unfetched(Exception):
    """Why an address gave nothing. The message is fit to show and to store, so it never holds a password."""


class RateLimitedError(Unfetched):
    """The host is busy or limits our requests. The message gives the time until it accepts them again."""
