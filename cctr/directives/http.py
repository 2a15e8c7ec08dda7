"""Directives for cases that are HTTP requests."""

from cctr.directives.arguments import flag
from cctr.directives.entry import Entry, Values
from cctr.model.settings import Action
from cctr.syntax.request import parse_request

TITLE = "HTTP"
_RESPONSE = frozenset({"response"})
REQUEST = Action(
    "http", "%http", parse_request, has_head=True, channels=_RESPONSE, hiding=_RESPONSE
)

# fmt: off
HTTP = Entry(
    ("%http",),
    "The command is an HTTP request, and the output is the status and the body.",
    flag, False, values=Values.NONE, makes=REQUEST, applies=lambda action: action is REQUEST)
