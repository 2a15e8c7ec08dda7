"""Hide the values of secrets, in each form that they commonly take."""

from cctr.redact.redactor import Redactor, Sieve, sounds_secret

__all__ = ["Redactor", "Sieve", "sounds_secret"]
