"""JSON that is read in pieces, with placeholders between them."""

import re


def crosses_quote(piece: str) -> bool:
    """Whether the piece leads into a string, or out of one."""
    return re.sub(r"\\.", "", piece).count('"') % 2 == 1
