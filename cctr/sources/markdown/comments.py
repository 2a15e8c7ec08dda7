"""Read the directives in `<!-- cctr %skip -->`."""

import re

from cctr.directives.registry import REGISTRY
from cctr.model.document import Directive
from cctr.model.source import Diagnostic, Shift, Span, parse_error, warning
from cctr.sources import plain
from cctr.sources.disguises import as_seen, disguise
from cctr.sources.markdown.fences import Comment
from cctr.sources.markdown.places import shifted_directives

OPENING = re.compile(r"\s*cctr:?(?:\s+|(?=%))")


def read_comment(
    comment: Comment, path: str, diagnostics: list[Diagnostic]
) -> tuple[Directive, ...]:
    """Its directives, each on a line of its own. Most comments have none."""
    span = Span(path, comment.line)
    first = re.match(r"\s*(?:([^\s%]*)\s*)?(%?)([\w-]*)", as_seen(comment.text.replace("\n", " ")))
    assert first
    word, sign, name = first.groups()
    opening = OPENING.match(comment.text)
    if not opening:
        if sign and (name in REGISTRY or word == "cctr"):
            hint = f"directives are written as <!-- cctr %{name} -->"
            doubt, lead = (
                warning("not-run", "this comment is passed over", span, hint),
                comment.text.find("%"),
            )
            if lead >= 0:
                doubt = doubt.with_fix("<!-- cctr ", span.part(f"<!--{comment.text}", 0, lead + 4))
            diagnostics.append(Shift(path, 0, comment.line, comment.margins).diagnostic(doubt))
        return ()
    if not sign and name not in REGISTRY:
        return ()
    body = re.sub(r"[^\n]", " ", "<!--" + opening[0]) + comment.text[opening.end() :]
    shift = Shift(path, comment.line - 3, comment.line, comment.margins)
    for number, line in enumerate(body.split("\n")):
        if not re.match(r"[ \t]*(?:[%|#]|$)", line):
            span = Span(path, comment.line + number)
            hint = "a directive begins with '%', and a remark with '#'"
            stray = parse_error("stray text among these directives", span, hint, code="stray-text")
            cause = disguise(line, r"[ \t]*[%|]", "a directive or a row", span)
            diagnostics.append(shift._replace(down=0).diagnostic(cause or stray))
            return ()
    # They read just as in a case's header.
    document = plain.parse(f"===\nname\n{body}\n===\n---\n", path)
    diagnostics += map(shift.diagnostic, document.diagnostics)
    return shifted_directives(document.cases[0].directives, shift)
