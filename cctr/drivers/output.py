"""From the bytes that a command wrote to the text that is judged.

Under `%output raw`, a backslash that a program prints before `xNN` is itself escaped, so that a
colour code printed as text cannot pass for a real one.
"""

import re

from cctr.model.limits import show_duration, show_size
from cctr.model.observation import Cause
from cctr.process.child import Limits

_UNUSUAL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# A sequence that is never terminated loses its escape character and nothing else.
_SEQUENCE = (
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)"
    r"|[(-+#%][0-~]|[0-OQ-WYZ\\`-~])"
)
# A program that prints the four characters `\x1b` must not pass for one that prints an escape.
_LOOKS_SPELT_OUT = r"\\(?=x(?:[01][0-9a-f]|7f|5c))"


def visible(text: str) -> str:
    return re.sub(f"{_SEQUENCE}|{_UNUSUAL.pattern}", "", text) if _UNUSUAL.search(text) else text


def decoded(data: bytes | bytearray) -> str:
    return data.decode(errors="backslashreplace")


def clean(data: bytes | bytearray) -> str:
    return visible(decoded(data))


def spelt_out(data: bytes | bytearray) -> str:
    """The bytes as text, with each control character but tab and newline as `\\xNN`."""
    text = re.sub(_LOOKS_SPELT_OUT, r"\\x5c", decoded(data))
    while found := _UNUSUAL.search(text):
        text = text.replace(found[0], f"\\x{ord(found[0]):02x}")
    return text


def skip_reason(text: str) -> str | None:
    """The reason, if the text is one `SKIP:` line. A further line may tell of a real failure."""
    guard = re.fullmatch(r"\n*+SKIP:(.*+)\s*", text)
    return (guard[1].strip() or "skipped") if guard else None


def problem(cause: Cause, limits: Limits) -> str:
    if cause is Cause.TIMEOUT:
        return f"timed out after {show_duration(round(limits.seconds, 3))}"
    if cause is Cause.LIMIT:
        return f"the output is past the limit of {show_size(limits.max_output)}; see --max-output"
    return "interrupted"
