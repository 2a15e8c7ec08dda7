"""What a request carries: a text, a form, a file, or messages for a WebSocket."""

import mimetypes
import os
from contextlib import ExitStack
from typing import Any, BinaryIO, NamedTuple

from cctr.drivers.http_text import as_bytes
from cctr.model.observation import Refused

# Files up to this size are kept as they were sent, to be held to a description.
KEPT_BYTES = 1 << 20


class Field(NamedTuple):
    """A field of a multipart form. If it `is_file`, its value is the file's path."""

    name: str
    value: str
    is_file: bool


class Payload(NamedTuple):
    """At most one of these is set."""

    text: str = ""
    file: str = ""
    fields: tuple[Field, ...] = ()
    messages: tuple[str, ...] = ()

    def size(self, directory: str) -> int:
        """The bytes in its files."""
        paths = [self.file, *(field.value for field in self.fields if field.is_file)]
        return sum(os.path.getsize(os.path.join(directory, path)) for path in paths if path)

    def opened(self, files: ExitStack, directory: str) -> dict[str, Any]:
        """The arguments of an `httpx.Request` that sends it. Files are read as they are sent."""

        def read(path: str) -> BinaryIO:
            return files.enter_context(open(os.path.join(directory, path), "rb"))

        if self.file:
            return {"content": read(self.file)}
        if not self.fields:
            return {"content": as_bytes(self.text)} if self.text else {}
        # As `files`, all the fields keep their order, on which an upload to S3 depends.
        return {
            "files": [
                (name, (os.path.basename(value), read(value), file_type(value)))
                if is_file
                else (name, (None, as_bytes(value)))
                for name, value, is_file in self.fields
            ]
        }


def file_type(path: str) -> str:
    """The content type for a file's name, by Python's own table and so alike on every machine."""
    kind, packing = mimetypes.MimeTypes().guess_type(f"/file{os.path.splitext(path)[1]}")
    return kind if kind and not packing else "application/octet-stream"


def check_readable(path: str, directory: str) -> None:
    full = os.path.join(directory, path)
    if not path or not os.path.exists(full):
        place = "" if os.path.isabs(path) else " in the work directory"
        raise Refused(f"there is no file '{path}'{place}")
    if not os.path.isfile(full):
        raise Refused(f"'{path}' is not a regular file")
    if not os.access(full, os.R_OK):
        raise Refused(f"'{path}' may not be read")
