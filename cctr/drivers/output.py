"""From the bytes that a command wrote to the text that is judged."""

import re

from cctr.model.observation import Cause, Observation
from cctr.model.units import show_duration, show_size
from cctr.process.child import Collected, Limits
from cctr.process.groups import signal_name

_UNUSUAL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# A sequence that is never terminated loses its escape character and nothing else.
_INVISIBLE = (
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)"
    r"|[(-+#%][0-~]|[0-OQ-WYZ\\`-~])"
    rf"|{_UNUSUAL.pattern}"
)


def visible(text: str) -> str:
    return re.sub(_INVISIBLE, "", text) if _UNUSUAL.search(text) else text


def clean(data: bytes | bytearray) -> str:
    return visible(data.decode(errors="backslashreplace"))


def skip_reason(text: str) -> str | None:
    """The reason of a guard, if this is one. Any further line may tell of a real failure."""
    guard = re.fullmatch(r"\n*+SKIP:(.*+)\s*", text)
    return (guard[1].strip() or "skipped") if guard else None


def problem(cause: Cause, limits: Limits) -> str:
    if cause is Cause.TIMEOUT:
        return f"timed out after {show_duration(round(limits.seconds, 3))}"
    if cause is Cause.LIMIT:
        return f"the output is past the limit of {show_size(limits.max_output)}; see --max-output"
    return "interrupted"


def observe(collected: Collected, limits: Limits) -> Observation:
    """Empties the buffers as it goes, so that a large output is not held three times."""
    stdout, stderr, status, cut_short = collected
    texts = []
    for buffer in (stdout, stderr):
        texts.append(clean(buffer) if buffer else "")
        buffer.clear()
    guard = skip_reason(texts[1]) if status and status > 0 and not texts[0] else None
    output = "".join(texts) if texts[1] else texts[0]
    del texts
    output = output.rstrip("\n")
    if cut_short:
        return Observation(output, None, cut_short, problem(cut_short, limits))
    if status is not None and status < 0:
        return Observation(
            output, None, Cause.SIGNAL, f"killed by {signal_name(-status)}", signal=-status
        )
    return Observation(output, status, skip_reason=guard)
