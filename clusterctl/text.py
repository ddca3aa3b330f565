"""Users' text on a terminal: shown, never obeyed."""

import re

# Control characters, and the marks that reverse the direction of what follows.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: str, keep: str = "") -> str:
    """The text with terminal controls spelt out, except those in `keep`."""
    return UNPRINTABLE.sub(lambda c: c[0] if c[0] in keep else ascii(c[0])[1:-1], text)
