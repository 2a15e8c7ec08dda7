"""Turn the bytes of a user's file into its text."""

from cctr.model.limits import FILE_BYTES, show_size
from cctr.model.source import Diagnostic, Span, parse_error


class Unreadable(Exception):
    """A file or a table cannot be read. `diagnostic` says why."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic.message)
        self.diagnostic = diagnostic


def decode(content: bytes, path: str) -> str:
    """UTF-8 text without its BOM, with LF line ends."""
    if len(content) > FILE_BYTES:
        message = f"the file is larger than the limit of {show_size(FILE_BYTES)}"
        raise Unreadable(
            parse_error(message, Span(path, 1), "split it into several files", code="past-limit")
        )
    if b"\0" in content:
        message = "the file holds NUL bytes, so its encoding is UTF-16 or it is not text"
        line = content.count(b"\n", 0, content.index(b"\0")) + 1
        raise Unreadable(
            parse_error(message, Span(path, line), "save it as UTF-8", code="bad-encoding")
        )
    try:
        return content.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode()
        message = f"the file's encoding is not UTF-8 (byte 0x{error.object[error.start]:02x})"
        span = Span(path, 1).part(before, len(before), len(before) + 1)
        raise Unreadable(
            parse_error(message, span, "save it as UTF-8", code="bad-encoding")
        ) from None
