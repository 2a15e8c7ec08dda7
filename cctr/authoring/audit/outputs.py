"""What a faulty program might have printed, and whether the case would have passed on it.

The alterations are an error message, an added line, a number that is off, a changed string, and a
JSON field that is dropped or changed. The score counts only the case's own block and constraints,
so `%openapi` may catch an alteration that is listed as a survivor.
"""

from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import TypeVar

from cctr.authoring.audit.assigning import State
from cctr.authoring.audit.falsify import patterns_in, strings_in
from cctr.authoring.audit.wrong_values import alteration, example_of, slips
from cctr.check.context import Context, Deadline, Hide, layered
from cctr.check.expressions.bindings import resolve
from cctr.check.expressions.constraints import NameValues, work_out
from cctr.check.expressions.values import Wrong, bare, parse_json, show, typed
from cctr.check.matching.in_order import compare
from cctr.check.verdict import judge
from cctr.directives.families.comparing import JSON, UNORDERED
from cctr.directives.families.services import READY
from cctr.directives.families.terminals import DIALOG
from cctr.directives.families.verdicts import SILENT
from cctr.model.document import Capture, Constraint, Kind
from cctr.model.observation import Observation, Refused
from cctr.model.plan import Bindings, Case
from cctr.model.result import AuditScore
from cctr.syntax.block import ANY_LINES

# A case that takes only one of them expects that kind of error, and has told it from another.
ERRORS = ("error: something went wrong", "Fatal: cannot open the database (code 14)")
_JSON_ERRORS = ('{"error": "something went wrong"}', '{"message": "Fatal", "code": 14}')
_TRACE = "\n    at main (program:14)"

# Each altered output is judged in full, so a large one gets fewer.
_MOST = 60
_CHARACTERS = 250_000
_SECONDS = 5.0
HIDDEN = "[secret "

Item = TypeVar("Item")
# A wrong output, after what is wrong with it. That is put into words once secrets are known.
Altered = tuple[Callable[[bool], str], Observation]


class Outputs:
    """The true output of a case, and wrong ones.

    `names` is all that a constraint sees of the true one, and `given` the same before any let.
    """

    def __init__(self, case: Case, observation: Observation, context: Context) -> None:
        self.case = case
        self.observation = observation
        self.context = context
        self.placeholders = {part.name: part for part in case.block if isinstance(part, Capture)}
        self.captures: Bindings = compare(case, observation, context).captures
        self.given = self.names_of(observation, lets=False)
        self.names = self.names_of(observation)
        self.read = {name for item in case.text.constraints for name, _ in item.names}

    def captured(self, observation: Observation) -> Bindings:
        if observation is not self.observation:
            return compare(self.case, observation, self.context).captures
        return self.captures

    def text_of(self, capture: Capture) -> str:
        return (found.text or "") if (found := self.captures.get(capture.name)) else ""

    def names_of(self, observation: Observation, lets: bool = True) -> NameValues:
        """All that a constraint can see, given an output that matches."""
        bindings = layered(self.captured(observation), self.context.bindings)
        names = NameValues(
            self.context._replace(bindings=bindings), observation, self.case.channels
        )
        for line in self.case.text.constraints:
            if lets and line.binds:
                work_out(line, names)
        return names

    def state(self, constraint: Constraint) -> State:
        """The names that a constraint reads, as far as they have a value."""
        state = {}
        for name, _ in constraint.names:
            with suppress(Wrong, Refused):
                state[name] = self.names[name]
        return state

    def passes(self, observation: Observation, only: Constraint | None = None) -> bool:
        """Whether the case would pass on this, with all its constraints or `only` one."""
        case = self.case
        if only:
            lines = tuple(line for line in case.text.constraints if line.binds or line is only)
            case = case._replace(text=case.text._replace(constraints=lines))
        return not judge(case, observation, self.context).misses

    def score(self, hide: Hide) -> AuditScore | None:
        """How many wrong outputs the case catches, or None if it checks no output."""
        case, seen = self.case, self.observation
        if not any((case.block, case.settings[SILENT], case.channels)):
            return None
        wrong = {"the output is an error message": seen.with_error(ERRORS[0])}
        if seen.split(case.block)[1] is not None:
            longer = seen.with_output(f"{seen.output}\n{ERRORS[0]}")
            wrong |= self.bounded([("a line of error text follows the output", longer)])
        meant = {name for name in (*self.captures, *self.read) if not name.startswith("_")}
        slipped = list(self.with_slips(meant))
        survivors = [told for told, other in wrong.items() if self.passes(other)]
        is_secret = bool(slipped) and HIDDEN in hide(seen.output)
        survivors += (hide(tell(is_secret)) for tell, other in slipped if self.passes(other))
        tried = len(wrong) + len(slipped)
        return AuditScore(tried - len(survivors), tried, tuple(dict.fromkeys(survivors)))

    def accepted_error(self) -> Observation | None:
        """An error message that passes, also when it holds words that the constraints name."""
        settings, with_error = self.case.settings, self.observation.with_error
        # A prompt that does not come, or a service that is never ready, fails the case anyway.
        if not self.case.block or settings[DIALOG] or settings[READY]:
            return None
        # A transcript's `...` alone is its way to write a blank block.
        if self.case.text.is_transcript and self.case.text.expected == ANY_LINES:
            return None
        trace = _TRACE * min(self.case.text.expected.count("\n"), 100)
        families = [_JSON_ERRORS] if settings[JSON] else [ERRORS, [e + trace for e in ERRORS]]
        for messages in families:
            if all(self.passes(with_error(message)) for message in messages):
                pointed = () if settings[JSON] else self.pointed(messages[0])
                if all(self.passes(with_error(text)) for text in islice(pointed, _MOST)):
                    return with_error(messages[0])
        return None

    def pointed(self, message: str) -> Iterator[str]:
        """The message, once with each text that a constraint may be looking for."""
        words: list[object] = []
        for constraint in self.case.text.constraints:
            own = {*self.captures, *self.case.channels}
            words += (bare(v) for name, v in self.state(constraint).items() if name not in own)
            literals = list(strings_in(constraint.tree))
            patterns = (node.args[0] for node in patterns_in(constraint.tree))
            words += (*literals, *(example_of(text) for text in patterns if text in literals))
            words += map(self.context.environment.get, literals)
        for word in dict.fromkeys(word for word in words if isinstance(word, str) and word):
            yield from (f"{word} {message}", f"{message} {word}")

    def with_slips(self, names: Container[str]) -> Iterator[Altered]:
        """The output with one of these captures, or one field of its JSON, a little wrong."""
        return self.bounded(chain(self.in_document(names), self.in_captures(names)))

    def bounded(self, items: Iterable[Item]) -> Iterator[Item]:
        """The first items, as many as the time and the output's size allow."""
        deadline = Deadline(_SECONDS)
        most = min(_MOST, _CHARACTERS // (len(self.observation.output) + 1))
        with suppress(Refused):
            for item in islice(items, most):
                deadline.check()
                yield item

    def in_document(self, names: Container[str]) -> Iterator[Altered]:
        seen = self.observation
        if self.case.settings[JSON] or any(name in names for name in self.case.channels):
            with suppress(ValueError):
                document = parse_json(seen.written)
                for other in slips(document):
                    wrong = seen.with_output(
                        "\n".join([*seen.status_lines, show(other, compact=True)])
                    )
                    yield partial(alteration, "", document, other), wrong

    def places(self) -> Iterator[tuple[Capture, int, int]]:
        """Each placeholder that took some text, and where in the output that starts and ends."""
        output, position, lead = self.observation.output, 0, ""
        in_any_order = self.case.settings[UNORDERED]
        for part in () if self.case.settings[JSON] else resolve(self.case.block, self.context):
            if isinstance(part, str):
                position += len(part) * output.startswith(part, position)
                lead = part.rpartition("\n")[2] if "\n" in part else lead + part
                continue
            binding = self.captures[part.name]
            text = show(binding.text) if binding.kind is Kind.JSON_STRING else binding.text
            if text is None:
                continue
            if in_any_order:
                position = max(0, f"\n{output}".find(f"\n{lead}{text}")) + len(lead)
                lead += text
            if (start := output.find(text, position)) >= 0:
                position = start + len(text)
                yield part, start, position

    def in_captures(self, names: Container[str]) -> Iterator[Altered]:
        output = self.observation.output
        for part, start, end in self.places():
            binding = self.captures[part.name]
            value = bare(typed(binding))
            for other in slips(value) if part.name in names else ():
                is_bare = isinstance(other, str) and binding.kind is not Kind.JSON_STRING
                wrong = output[:start] + (other if is_bare else show(other)) + output[end:]
                yield (
                    partial(alteration, part.name, value, other),
                    self.observation.with_output(wrong),
                )
