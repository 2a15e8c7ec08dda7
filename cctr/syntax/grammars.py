"""Load a `.lark` file, from cached parse tables where possible."""

import os
import sys
import zlib
from contextlib import suppress
from typing import Any

import lark

from cctr.cache import cache_path


def grammar_text(name: str) -> str:
    with open(os.path.join(os.path.dirname(__file__), f"{name}.lark"), encoding="utf-8") as file:
        return file.read()


def build_parser(grammar: str, transformer: Any = None) -> lark.Lark:
    version = f"{lark.__version__}-{sys.implementation.cache_tag}"
    tables = cache_path(f"grammar-{zlib.crc32(grammar.encode()):08x}-{version}")
    # Lark writes its cache in place, and another run may be reading or writing the same one.
    draft = tables if os.path.exists(tables) else f"{tables}.{os.getpid()}"
    parser = lark.Lark(
        grammar, parser="lalr", maybe_placeholders=False, transformer=transformer, cache=draft
    )
    if draft != tables:
        with suppress(OSError):
            os.replace(draft, tables)
    return parser
