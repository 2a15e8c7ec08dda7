"""Every directive by its name. Validation, hints and the reference page come from here."""

from importlib import import_module
from typing import Any

from cctr.directives.entry import Entry

# Where two directives ask for different kinds of case, the earlier family wins.
_MODULES = """
    choosing shells verdicts timing environment http services contracts tables
    terminals comparing scopes
"""

REGISTRY: dict[str, Entry[Any]] = {}
FAMILIES: dict[str, list[Entry[Any]]] = {}

for _module in (import_module(f"cctr.directives.families.{name}") for name in _MODULES.split()):
    _found = (value for value in vars(_module).values() if isinstance(value, Entry))
    FAMILIES[_module.TITLE] = [entry for entry in _found if entry.name not in REGISTRY]
    REGISTRY |= {entry.name: entry for entry in FAMILIES[_module.TITLE]}
