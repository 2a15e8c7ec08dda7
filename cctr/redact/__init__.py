"""Hide the values of secrets, in each form that they commonly take.

A part of a secret is hidden if it holds 8 letters and digits in a row that look random. A URL's
host and the header and claims of a JWT do not count.
"""

from cctr.redact.redactor import Redactor, StreamRedactor

__all__ = ["Redactor", "StreamRedactor"]
