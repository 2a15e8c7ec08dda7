"""Say in a few words how a value was altered."""

from typing import Any

from cctr.check.values import show


def alteration(place: str, right: Any, wrong: Any, is_secret: bool) -> str:
    """No text of the output is quoted: a secret that was altered would not be recognised."""
    if isinstance(right, dict):
        key = next((key for key in right if key not in wrong or wrong[key] != right[key]), "")
        below = f"{place}.{key}" if place else key
        if key not in wrong:
            return f"{below} is missing"
        return alteration(below, right[key], wrong[key], is_secret)
    if isinstance(right, list) and len(right) == len(wrong):
        return alteration(f"{place}[0]", right[0], wrong[0], is_secret)
    place = place or "the document"
    if isinstance(right, list):
        return f"{place} has one item {'more' if len(wrong) > len(right) else 'less'}"
    if isinstance(right, str):
        return f"{place} {'is another text' if wrong == 'wrong' else 'ends differently'}"
    value = "another value" if is_secret else f"{show(wrong)}, not {show(right)}"
    return f"{place} is {value}"
