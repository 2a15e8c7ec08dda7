"""Hide the values of secrets, in each form that they commonly take."""

from cctr.redact.redactor import Redactor, StreamRedactor

__all__ = ["Redactor", "StreamRedactor"]
