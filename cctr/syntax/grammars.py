"""Load a `.lark` file, from cached parse tables where possible."""

import os
import stat
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import lark

from cctr.cache import cache_path


def grammar_text(name: str) -> str:
    with open(os.path.join(os.path.dirname(__file__), f"{name}.lark"), encoding="utf-8") as file:
        return file.read()


def build_parser(
    grammar: str, transformer: Any = None, starts: tuple[str, ...] = ("start",)
) -> lark.Lark:
    """The parser for a grammar, with its tables from the cache if nobody else can write there."""
    version = f"{lark.__version__}-{sys.implementation.cache_tag}"
    tables = cache_path(f"grammar-{zlib.crc32(grammar.encode()):08x}-{version}")
    options = {"maybe_placeholders": False, "transformer": transformer, "start": list(starts)}
    build = partial(lark.Lark, grammar, parser="lalr", **options)
    # The tables are a pickle, so whoever can write them can run code here.
    if not _is_private(os.path.dirname(tables), os.stat):
        return build()
    if _is_private(tables, os.lstat):
        return build(cache=tables)
    # Lark writes its cache in place, and another run may be reading or writing the same one.
    draft = f"{tables}.{os.urandom(8).hex()}"
    parser = build(cache=draft)
    with suppress(OSError):
        os.chmod(draft, 0o600)
        os.replace(draft, tables)
    return parser


def _is_private(path: str, look: Callable[[str], os.stat_result]) -> bool:
    """Whether it is this user's, and nobody else may write to it."""
    try:
        about = look(path)
    except OSError:
        return False
    is_shared = about.st_mode & (stat.S_IWGRP | stat.S_IWOTH) or stat.S_ISLNK(about.st_mode)
    return about.st_uid == os.geteuid() and not is_shared
