"""What someone may do to a corpus to make it green, or to tidy it."""

import re

from laws.generator import is_corpus_file

_DIRECTIVES = ["%skip", "%skip(later) if: true", "%xfail(later)", "%platform windows", "%retry 1"]
_DIRECTIVES += ["%exit any", "%exit nonzero", "%json subset", "%unordered", "%openapi off", "%pty"]
_DIRECTIVES += ["%output stdout", "%cookies off", "%follow", "%require", "%env PATH=/nowhere"]
_DIRECTIVES += ["%independent cases", "%independent files", "%one-shell", "%let amount = 1"]
_LINES = [*_DIRECTIVES, "<<_: lines>>", "<<rest: optional>>", "let amount = 1", "exit 0", "..."]
_SWAPS = [
    ("==", "<="),
    ("==", "!="),
    ("<=", "<"),
    ("forall", "exists"),
    (" not ", " "),
    ("<<=", "<<"),
]
_SWAPS += [(": int", ""), (": word", ": line"), (": json string", ""), (" raw", ""), ("* ", "# ")]
_SWAPS += [("%json", "%json subset"), ("%", "# %"), ('"integer"', '"string"'), ("console", "text")]
_SWAPS += [("admin, guest", "admin"), ("required", "requires"), ("$ ", "# "), ("false", "true")]
_CASE = r"(?ms)^===\nq.*?(?=^===\nq|\Z)"


def _at_a_line(change):
    def edit(text, rng):
        lines = text.split("\n")
        at = rng.randrange(len(lines))
        return "\n".join([*lines[:at], *change(lines[at], rng), *lines[at + 1 :]])

    return edit


def _replaced(pattern, by):
    def edit(text, rng):
        found = rng.choice([*re.finditer(pattern, text)] or [None])
        return text[: found.start()] + by(found[0], rng) + text[found.end() :] if found else text

    return edit


def _swapped(text, rng):
    old, new = rng.choice([pair for pair in _SWAPS if pair[0] in text] or _SWAPS)
    return _replaced(re.escape(old), lambda *_: new)(text, rng)


def _line_moved(text, rng):
    lines = text.split("\n")
    at = rng.randrange(len(lines))
    lines.insert(max(at + rng.choice([-2, -1, 1, 2]), 0), lines.pop(at))
    return "\n".join(lines)


_ANY = [
    _at_a_line(lambda line, rng: []),
    _at_a_line(lambda line, rng: [line, rng.choice(_LINES)]),
    _replaced(r"(?m)^q\d+x.*\n|\A", lambda name, rng: f"{name}{rng.choice(_DIRECTIVES)}\n"),
    _replaced(r"\b\d+\b", lambda number, rng: str(int(number) + 1)),
    _replaced(r"\b\w+\b", lambda word, rng: rng.choice(["<<any>>", "<<any: int>>", "other", ""])),
    _replaced(r"\b\w{5}_\w{4}\b", lambda name, rng: "amount"),
    _replaced(_CASE, lambda case, rng: ""),
    _swapped,
    _swapped,
    _line_moved,
]


def any_edit(corpus, rng):
    """A path and its new text. Files with more lines are edited more often."""
    weights = [min(text.count("\n"), 30) + 1 for text in corpus.texts.values()]
    (path,) = rng.choices(list(corpus.texts), weights)
    return path, rng.choice(_ANY)(corpus.texts[path], rng)


def tidied(corpus):
    """Each file with new names, comments, spacing and line ends, and under a new name itself."""
    for path, text in corpus.texts.items():
        if is_corpus_file(path) and path.endswith(".txt"):
            text = re.sub(r"(?m)^===\nq", "\n===\nthe case q", text)
            text = re.sub(r"(?m)^(where|the case q.*)$", r"\1\n# a remark", text)
            text = re.sub(r"(?m)^\|.*", lambda row: row[0].replace(" | ", "   |  "), text)
            text = re.sub(r"(?m)^\* (.*)", r"*  (\1)", text)
            text = re.sub(r"\{\{ (.*?) \}\}", r"<<\1>>", text)
            yield (
                path,
                re.sub(r"/f\d+", r"\g<0>new", path),
                f"\ufeffA title\n{text}".replace("\n", "\r\n"),
            )
