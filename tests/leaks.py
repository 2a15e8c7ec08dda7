"""Secrets, the forms in which programs write them, and a search for what is left of one."""

import base64
import html
import json
import re
import string
import textwrap
from urllib.parse import quote, quote_plus

from hypothesis import strategies as st

# No report's own text holds this run of letters, so that finding it proves a leak.
CORE = "Zq7Xw"
_PART = st.text(string.ascii_letters + string.digits + string.punctuation + " é€", max_size=20)
SECRETS = st.tuples(_PART, _PART).map(lambda parts: f"K{parts[0]}{CORE}{parts[1]}9J")


def _base64(text):
    return base64.b64encode(text.encode()).decode()


def _wrapped(text, width):
    return "\n".join(textwrap.wrap(text, width))


FORMS = {
    "plain": str,
    "json": json.dumps,
    "json in json": lambda secret: json.dumps(json.dumps(secret, ensure_ascii=False)),
    "percent": lambda secret: quote(secret, safe=""),
    "path": quote,
    "form": quote_plus,
    "html": html.escape,
    "base64": _base64,
    "echo | base64": lambda secret: _base64(f"{secret}\n"),
    "basic 0": lambda secret: "Basic " + _base64(f"me:{secret}"),
    "basic 1": lambda secret: "Basic " + _base64(f"ada:{secret}"),
    "basic 2": lambda secret: "Basic " + _base64(f"root:{secret}!"),
    "wrapped": lambda secret: _wrapped(_base64(f"{'.' * 52}{secret}{'.' * 9}"), 76),
    "narrow": lambda secret: _wrapped(_base64(f"{'.' * 11}{secret}"), 16),
    "wrapped in json": lambda secret: json.dumps(_wrapped(_base64(f"....{secret}"), 8)),
    "wrapped in yaml": lambda secret: textwrap.indent(FORMS["narrow"](secret), "    "),
    "jwt": lambda secret: base64.urlsafe_b64encode(json.dumps({"k": secret}).encode()).decode(),
}
# What the core looks like in the middle of a base64 text, at each of the three offsets.
_TRACES = [CORE, _base64(CORE)[:6], _base64(f".{CORE}")[2:8], _base64(f"..{CORE}")[3:9]]


def assert_unreadable(text, place=""):
    joined = re.sub(r"(?:\n|\\+n|%0A) *", "", text)
    leak = re.search("|".join(map(re.escape, _TRACES)), joined)
    assert not leak, f"{place}: {joined[max(0, leak.start() - 200) : leak.end() + 50]}"
