"""Learn the credentials in a response's JSON, before the response is shown.

A page's token, the words of an error and a value that the case itself spells out are not taken for
secrets.
"""

from collections.abc import Callable

from cctr.engine.task import CaseScope

OnOutput = Callable[[int, bytes], None]


def learn_tokens(task: CaseScope, beginning: str, lines: str) -> None:
    """Hide the credentials in some lines of an output that has this beginning."""
    text, declared = task.case.text, task.secret_names
    for name, value in task.case.action.credentials_in(beginning, lines, declared):
        # What the case spells out is test data, and its failure should show it.
        if name in declared or not (value in text.command or value in text.expected):
            task.scope.run.redactor.add(name, value, in_part=name in declared)


def learning_tokens(task: CaseScope, feed: OnOutput) -> OnOutput:
    """A stream shows whole lines, so each is read before its end is passed on."""
    beginning, unfinished = "", bytearray()

    def learn_and_feed(stream: int, piece: bytes) -> None:
        nonlocal beginning
        lines, newline, rest = piece.rpartition(b"\n")
        if newline:
            text = (unfinished + lines).decode(errors="backslashreplace")
            beginning = beginning or text
            learn_tokens(task, beginning, text)
            unfinished.clear()
        unfinished.extend(rest)
        feed(stream, piece)

    return learn_and_feed
