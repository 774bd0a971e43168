"""How a reader says that it cannot use a file. Child processes import this."""

DAMAGED = "the document is damaged or cut off"
LOCKED = "the document needs a password"


class Unusable(Exception):
    """Why a file cannot be sent, worded to follow "NAME was not sent: "."""
