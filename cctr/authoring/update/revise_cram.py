"""Write a cram file with the output of its commands, keeping each pattern that still matches."""

from collections.abc import Iterator

from cctr.authoring.update.revise_text import holds_part_of_a_directory, refuse_to_delete_a_command
from cctr.check.context import Context, Hide
from cctr.check.matching.cram_output import Signed, run_of, sections_compared, without_secrets
from cctr.check.verdict import judge, why_not_to_expect
from cctr.model.observation import Observation, Refused
from cctr.model.plan import Case
from cctr.model.result import Revision
from cctr.syntax.cram_lines import (
    CONTINUATION,
    ESCAPED,
    INDENT,
    PROMPT,
    escaped,
    is_output,
    read_cram,
    shown,
)

_ALIGNED_LINES = 500


def revise(case: Case, observation: Observation, context: Context, hide: Hide) -> Revision:
    """Raises Refused, with the reason, if the file must stay as it is."""
    if observation.cut_short:
        raise Refused("it did not fail on its text alone")
    file = read_cram(case.parsed)
    if file.has_crlf_commands():
        raise Refused("each CR of its line ends reached the shell; save the file with LF")
    run = run_of(observation)
    reached = [piece.next_command for piece in run.printed[:-1]]
    if reached != list(range(1, len(reached) + 1)) or len(reached) < len(file.starts):
        raise Refused("the shell did not come to each of its commands once")
    lines: list[bytes] = []
    added: list[str] = []
    hidden = without_secrets(run, hide)
    for number, signed in sections_compared(file, run):
        old = [file.lines[index] for index in file.section(number)]
        _refuse_losses(old, signed, hide)
        lines += _new_section(old, signed, file.command(number))
        if new := [shown(line) for sign, line in signed if sign == "+"]:
            # What an EXIT trap prints goes below the last command.
            own = slice(number, number + 1 + (number == len(file.starts)))
            if hidden.printed[own] != run.printed[own]:
                raise Refused("the output holds a secret")
            status = run.printed[number].status
            if f"  [{status}]" in new and (why := why_not_to_expect(status)):
                raise Refused(why)
        added += new
    text = "\n".join(added)
    if holds_part_of_a_directory(text, context.environment):
        raise Refused("the output holds a temporary path, which no other run has")
    content = b"\n".join(lines) + b"\n" * case.parsed.endswith(b"\n")
    after = read_cram(content)
    is_same_script = all(after.command(n) == file.command(n) for n in range(len(file.starts) + 1))
    if not is_same_script or judge(case._replace(parsed=content), observation, context).misses:
        raise Refused("the new text would not read back as the same commands and their output")
    return Revision(case.info, text, content=content)


def _refuse_losses(old: list[bytes], signed: list[Signed], hide: Hide) -> None:
    """To cram all that is indented is output, even an example within the prose."""
    gone = {line for sign, line in signed if sign == "-" and is_output(line)}
    gone -= {line for sign, line in signed if sign == "+"}
    refuse_to_delete_a_command(map(shown, sorted(gone)), hide)
    if len(old) > _ALIGNED_LINES and any(line.endswith((b" (re)", b" (glob)")) for line in gone):
        raise Refused("the output is too long to tell which of its patterns still match")
    is_in_prose = not old or not old[0].startswith(PROMPT)
    for line in old:
        is_in_prose |= bool(line.strip()) and not line.startswith(INDENT)
        if is_in_prose and line in gone and line.strip():
            raise Refused(f"'{hide(shown(line)).strip()}' stands in prose, and would be deleted")


def _new_section(old: list[bytes], signed: list[Signed], command: list[bytes]) -> Iterator[bytes]:
    """Output that begins as a command does is escaped, so that it stays output."""
    commands = iter(command if old and old[0].startswith(PROMPT) else ())
    for line in (line for sign, line in signed if sign != "-"):
        if line == next(commands, None) or not line.startswith((PROMPT, CONTINUATION)):
            yield line
        else:
            rest = line[3:] if line.endswith(ESCAPED) else escaped(line[3:]) + ESCAPED
            yield INDENT + b"\\x%02x" % line[2] + rest
