"""What a faulty program might have printed, and whether the case would have passed on it."""

from collections.abc import Container, Iterator
from contextlib import suppress
from itertools import chain, islice

from cctr.authoring.audit.falsify import patterns_in, strings_in
from cctr.authoring.audit.nearby import slips
from cctr.authoring.audit.regex_examples import example_of
from cctr.check.constraints import Names
from cctr.check.context import Context, Deadline, layered
from cctr.check.references import resolve
from cctr.check.text import compare
from cctr.check.values import bare, parse_json, show, typed
from cctr.check.verdict import judge
from cctr.directives.comparing import JSON
from cctr.directives.services import READY
from cctr.directives.terminals import DIALOG
from cctr.directives.verdicts import SILENT
from cctr.model.document import Capture, Constraint, Kind
from cctr.model.observation import Observation, Refused
from cctr.model.plan import Bindings, Case
from cctr.model.result import AuditScore

# A case that takes only one of them expects that kind of error, and has told it from another.
_ERRORS = ("error: something went wrong", "Fatal: cannot open the database (code 14)")
_JSON_ERRORS = ('{"error": "something went wrong"}', '{"message": "Fatal", "code": 14}')
_TRACE = "\n    at main (program:14)"

# Each altered output is judged in full, so a large one gets fewer.
_MOST = 60
_CHARACTERS = 250_000
_SECONDS = 5.0


class Outputs:
    """`captures` and `names` are those of the true output."""

    def __init__(self, case: Case, observation: Observation, context: Context) -> None:
        self.case = case
        self.observation = observation
        self.context = context
        self.placeholders = {part.name: part for part in case.block if isinstance(part, Capture)}
        self.captures, self.names = self.read_from(observation)
        self.read = {name for item in case.text.constraints for name, _ in item.names}

    def read_from(self, observation: Observation) -> tuple[Bindings, Names]:
        """The captures of an output that matches, and all that a constraint can see then."""
        captures = compare(self.case, observation, self.context).captures
        context = self.context._replace(bindings=layered(captures, self.context.bindings))
        return captures, Names(context, observation, self.case.channels)

    def passes(self, observation: Observation, only: Constraint | None = None) -> bool:
        case = self.case
        if only:
            case = case._replace(text=case.text._replace(constraints=(only,)))
        return not judge(case, observation, self.context).misses

    def score(self) -> AuditScore | None:
        case, seen = self.case, self.observation
        if not any((case.block, case.settings[SILENT], case.channels)):
            return None
        wrong = [self.with_error(_ERRORS[0])]
        if not seen.head or "\n" in case.text.expected:
            wrong += self.bounded(iter([self.with_output(f"{seen.output}\n{_ERRORS[0]}")]))
        meant = {name for name in (*self.captures, *self.read) if not name.startswith("_")}
        verdicts = [self.passes(other) for other in chain(wrong, self.with_slips(meant))]
        return AuditScore(verdicts.count(False), len(verdicts))

    def accepted_error(self) -> Observation | None:
        """An error message that passes, if the case is deaf also to those with its own words."""
        settings = self.case.settings
        # A prompt that does not come, or a service that is never ready, fails the case anyway.
        if not self.case.block or settings[DIALOG] or settings[READY]:
            return None
        trace = _TRACE * min(self.case.text.expected.count("\n"), 100)
        families = [_JSON_ERRORS] if settings[JSON] else [_ERRORS, [e + trace for e in _ERRORS]]
        for messages in families:
            if all(self.passes(self.with_error(message)) for message in messages):
                pointed = () if settings[JSON] else self.pointed(messages[0])
                if all(self.passes(self.with_error(text)) for text in islice(pointed, _MOST)):
                    return self.with_error(messages[0])
        return None

    def pointed(self, message: str) -> Iterator[str]:
        """The message with each text that a constraint may be on the watch for."""
        words: list[object] = [
            bare(self.names[name]) for name in sorted(self.read - {*self.captures})
        ]
        for constraint in self.case.text.constraints:
            literals = list(strings_in(constraint.tree))
            patterns = (node.args[0] for node in patterns_in(constraint.tree))
            words += (*literals, *(example_of(text) for text in patterns if text in literals))
            words += map(self.context.environment.get, literals)
        for word in dict.fromkeys(word for word in words if isinstance(word, str) and word):
            yield from (f"{word} {message}", f"{message} {word}")

    def with_slips(self, names: Container[str]) -> Iterator[Observation]:
        """The output with one of these captures, or one field of its JSON, a little wrong."""
        return self.bounded(chain(self.in_document(names), self.in_captures(names)))

    def bounded(self, observations: Iterator[Observation]) -> Iterator[Observation]:
        deadline = Deadline(_SECONDS)
        most = min(_MOST, _CHARACTERS // (len(self.observation.output) + 1))
        with suppress(Refused):
            for observation in islice(observations, most):
                deadline.check()
                yield observation

    def in_document(self, names: Container[str]) -> Iterator[Observation]:
        seen = self.observation
        if self.case.settings[JSON] or any(name in names for name in self.case.channels):
            status = f"{seen.head}\n" if seen.head else ""
            with suppress(ValueError):
                for other in slips(parse_json(seen.written)):
                    yield self.with_output(status + show(other, compact=True))

    def in_captures(self, names: Container[str]) -> Iterator[Observation]:
        output, position = self.observation.output, 0
        for part in () if self.case.settings[JSON] else resolve(self.case.block, self.context):
            if isinstance(part, str):
                position += len(part) * output.startswith(part, position)
                continue
            binding = self.captures[part.name]
            is_quoted = binding.kind is Kind.JSON_STRING
            text = show(binding.text) if is_quoted else binding.text
            if text is None or (start := output.find(text, position)) < 0:
                continue
            position = start + len(text)
            for other in slips(bare(typed(binding))) if part.name in names else ():
                written = other if isinstance(other, str) and not is_quoted else show(other)
                yield self.with_output(output[:start] + written + output[position:])

    def with_output(self, output: str) -> Observation:
        if not self.observation.head:
            return self.observation._replace(output=output, body=None)
        status, _, body = output.partition("\n")
        head = int(status) if len(status) == 3 and status.isdigit() and int(status) else 500
        return self.observation._replace(
            output=f"{head}\n{body}".rstrip("\n"), head=head, body=body
        )

    def with_error(self, message: str) -> Observation:
        """A server says in its status that it failed. A command's exit status stays as it is."""
        if self.observation.head:
            message = f"{404 if self.observation.is_server_error else 500}\n{message}"
        return self.with_output(message)
