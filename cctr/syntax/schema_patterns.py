"""Match the patterns of a JSON Schema as ECMA-262 defines them, within the time limit.

`dialect_with_patterns` gives jsonschema validators whose keywords match in this way.

A pattern in another engine's syntax, such as `(?i)` or `[[:alpha:]]`, is read as `matches` reads
it.
"""

import atexit
import json
import os
import re
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, lru_cache, partial
from typing import Any

import regress
from jsonschema import ValidationError, validators

from cctr.model.limits import REGEX_SECONDS
from cctr.syntax.literals import compile_regex

Keyword = Callable[[Any, Any, Any, Any], Iterator[ValidationError]]

# What other engines know, and ECMA-262 without its `u` flag would take for plain text:
# escapes such as \A and \p{L}, classes such as [[:alpha:]] and []a], and the repeat {,3}.
_FOREIGN = re.compile(r"\\(?![bBcdDfknrsStuvwWx])[A-Za-z]|\[:\w+:\]|\[\^?\]|\{,[0-9]+\}")
_ESCAPE_OR_CLASS = re.compile(r"(?s)\\[^1-9k]|\[(?:\\.|[^\]\\])*\]")
_STEPS_IN_PROCESS = 50_000_000
_SURVEYED = (
    *("anyOf", "oneOf", "if", "not"),
    *("properties", "patternProperties", "additionalProperties", "unevaluatedProperties"),
)
_SEARCH_LOOP = """
import json, signal, sys
sys.path.append(sys.argv[1])
import regress
signal.signal(signal.SIGPROF, signal.SIG_DFL)
signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGPROF])
for line in sys.stdin:
    pattern, flags, text, seconds = json.loads(line)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    found = regress.Regex(pattern, flags).find(text)
    signal.setitimer(signal.ITIMER_PROF, 0)
    print(int(found is not None), flush=True)
"""


class _Searcher:
    """A process for the searches that might run away, since regress cannot be interrupted.

    It starts when it is first needed, and ends at the time limit or when its input closes.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: Any = None
        atexit.register(self._end)

    def finds(self, pattern: str, flags: str, text: str) -> bool:
        with self._lock:
            if not self._process or self._process.poll() is not None:
                self._start()
            answer, request = "", json.dumps([pattern, flags, text, REGEX_SECONDS])
            try:
                print(request, file=self._process.stdin, flush=True)
                answer = self._process.stdout.readline()
            finally:
                if not answer:
                    self._end()
        if not answer:
            raise TimeoutError
        return bool(int(answer))

    def _start(self) -> None:
        self._end()
        libraries = os.path.dirname(os.path.dirname(regress.__file__))
        # In a session of its own it outlives Ctrl-C, after which teardown is still judged.
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _SEARCH_LOOP, libraries],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
            text=True, start_new_session=True,
        )  # fmt: skip

    def _end(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()


_SEARCHER = _Searcher()


class _EcmaPattern:
    """A pattern of ECMA-262. Raises RegressError if the source is none under these flags."""

    def __init__(self, source: str, flags: str) -> None:
        self._source, self._flags = source.encode(errors="backslashreplace").decode(), flags
        self._regex = regress.Regex(self._source, flags)
        shape = _ESCAPE_OR_CLASS.sub("a", source).replace("(?", "(")
        self._may_explode = bool(re.search(r"\)[*+{]|\\", shape))
        self._repeats = len(re.findall(r"[*+]|\{[0-9]+,|\{[0-9]{3}", shape))
        self._choices = shape.count("|") + shape.count("?")

    def finds(self, text: str) -> bool:
        # regress takes UTF-8, which has no lone surrogates.
        text = text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)
        # With no repeated group and no backreference, there are only so many ways to try.
        ways = (len(text) + 1) ** (self._repeats + 1) << self._choices
        if self._may_explode or ways * len(self._source) > _STEPS_IN_PROCESS:
            return _SEARCHER.finds(self._source, self._flags, text)
        return self._regex.find(text) is not None


@lru_cache(maxsize=1024)
def _as_ecma(pattern: str) -> _EcmaPattern | None:
    """The pattern under the `u` flag, or without it if that flag refuses a common slip."""
    for flags in ("u",) if _FOREIGN.search(pattern.replace("\\\\", "")) else ("u", ""):
        with suppress(regress.RegressError):
            return _EcmaPattern(pattern, flags)
    return None


def is_ecma_262(pattern: str) -> bool:
    return _as_ecma(pattern) is not None


def pattern_finds(pattern: str, text: str) -> bool:
    """Whether the pattern matches in the text. Raises Invalid or TimeoutError.

    One in the syntax of another engine, such as `(?i)\\Aabc`, is read as that of `matches`.
    """
    if ecma := _as_ecma(pattern):
        return ecma.finds(text)
    return compile_regex(pattern).search(text, timeout=REGEX_SECONDS) is not None


def additional_names(value: dict[str, Any], schema: Any) -> list[str]:
    """The names of an object that neither `properties` nor `patternProperties` describes."""
    described, patterns = schema.get("properties", {}), schema.get("patternProperties", {})
    others = (name for name in value if name not in described)
    return [name for name in others if not any(pattern_finds(one, name) for one in patterns)]


def _pattern(validator: Any, pattern: str, value: Any, _: Any) -> Iterator[ValidationError]:
    if isinstance(value, str) and not pattern_finds(pattern, value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _pattern_properties(validator: Any, parts: Any, value: Any, _: Any) -> Any:
    for pattern, part in parts.items() if isinstance(value, dict) else ():
        for name in filter(partial(pattern_finds, pattern), value):
            yield from validator.descend(value[name], part, path=name, schema_path=pattern)


def _remaining(validator: Any, part: Any, value: Any, names: list[str], kind: str) -> Any:
    """The errors of the properties that other keywords have left to this one."""
    if part is not False:
        for name in names:
            yield from validator.descend(value[name], part, path=name)
    elif names:
        listed = ", ".join(map(repr, sorted(names))) + (" were" if len(names) > 1 else " was")
        yield ValidationError(f"{kind} properties are not allowed ({listed} unexpected)")


def _additional_properties(validator: Any, part: Any, value: Any, schema: Any) -> Any:
    if isinstance(value, dict):
        yield from _remaining(validator, part, value, additional_names(value, schema), "Additional")


class _Survey(dict[str, Any]):
    """An object that is validated only to learn which of its names a schema evaluates.

    jsonschema follows the references, and the keywords of `_surveying` note the names.
    """

    def __init__(self, value: dict[str, Any], schema: Any) -> None:
        super().__init__(value)
        self.value, self.schema = value, schema
        self.evaluated: set[str] = set()


def _unevaluated_properties(validator: Any, part: Any, value: Any, schema: Any) -> Any:
    if isinstance(value, dict):
        survey = _Survey(value, schema)
        list(validator.iter_errors(survey))
        names = [name for name in value if name not in survey.evaluated]
        yield from _remaining(validator, part, value, names, "Unevaluated")


def _surveying(keyword: str, check: Keyword) -> Keyword:
    """The keyword, which also answers a survey. Only a branch that holds evaluates anything."""

    def holds(validator: Any, survey: _Survey, part: Any) -> bool:
        return next(validator.descend(survey.value, part), None) is None

    def answer(validator: Any, stated: Any, value: Any, schema: Any) -> Any:
        if not isinstance(value, _Survey):
            return check(validator, stated, value, schema)
        branches = []
        if keyword in ("anyOf", "oneOf"):
            branches = [part for part in stated if holds(validator, value, part)]
        elif keyword == "if":
            taken = ("if", "then") if holds(validator, value, stated) else ("else",)
            branches = [schema.get(name, True) for name in taken]
        elif keyword in ("properties", "patternProperties"):
            value.evaluated |= value.keys() - additional_names(value, schema)
        elif keyword == "additionalProperties" or (keyword != "not" and schema is not value.schema):
            value.evaluated |= value.keys()
        return [error for part in branches for error in validator.descend(value, part)]

    return answer


@cache
def dialect_with_patterns(dialect: Any) -> Any:
    """A validator class like one of jsonschema's, whose patterns are those of `pattern_finds`.

    A `$schema` makes jsonschema change to the class that is registered for it. So this one is
    registered under a name of its own, `dialect_name`, which a schema must give to stay with it.
    """
    keywords = dialect.VALIDATORS | {
        "pattern": _pattern,
        "patternProperties": _pattern_properties,
        "additionalProperties": _additional_properties,
    }
    if "unevaluatedProperties" in keywords:
        keywords["unevaluatedProperties"] = _unevaluated_properties
        keywords |= {name: _surveying(name, keywords[name]) for name in _SURVEYED}
    extend: Callable[..., Any] = validators.extend
    extended = extend(dialect, keywords)
    identity = "$id" if "$id" in dialect.META_SCHEMA else "id"
    # With one more `#` the URI is new to jsonschema, and to `referencing` still the same draft.
    own_name = dialect_name(dialect).rstrip("#") + "##"
    extended.META_SCHEMA = dialect.META_SCHEMA | {identity: own_name}
    register: Callable[..., Any] = validators.validates
    return register(f"cctr {dialect.__name__}")(extended)


def dialect_name(dialect: Any) -> str:
    """The value of `$schema` that chooses this validator class."""
    return str(dialect.ID_OF(dialect.META_SCHEMA))
