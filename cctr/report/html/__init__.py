"""One self-contained page. What it says is in `page.py`, and how it looks is in `templates/`."""

import base64
import hashlib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from cctr.report.grids import MatrixRow
from cctr.report.html.page import context
from cctr.report.run_record import Run
from cctr.report.wording import printable

_PIECES_AT_ONCE = 500


def render(run: Run, artifacts_href: str | None = None) -> Iterator[str]:
    """`artifacts_href` is the path from the page's directory to the artifacts, not yet encoded."""
    stream = _template().stream(context(run, artifacts_href))
    stream.enable_buffering(_PIECES_AT_ONCE)
    return map(printable, stream)


@cache
def _template() -> Template:
    templates = Environment(
        loader=PackageLoader(__name__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    # The page's security policy lets no script run but the one with this digest.
    script = files(__name__).joinpath("templates/page.js").read_text("utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    templates.globals.update(script=script, script_digest=digest)
    templates.tests["red"] = MatrixRow.is_red
    return templates.get_template("page.html")
