"""Turn a command into the arguments of a shell of its own."""

import re
from typing import Self

from cctr.drivers.shell.launching import (
    LONG_SCRIPT,
    UNIX_SHELLS,
    Command,
    PrivateFiles,
    encode,
    launch_of,
    source,
    split_values,
)
from cctr.drivers.shell.probes import BEGIN, TELL, Noted, Notes, Traps
from cctr.drivers.shell.watch import text_of_files
from cctr.process.child import Launch

# An ERR trap of the script's own would spread to its functions, and `set -v` would print ours.
_MINDS_A_TRAP = re.compile(r"\bZ?ERR\b|\bset\s+(?:-[a-z]*v|-o\s+verbose)")


class FreshShell:
    """What must last while the shell runs, until the end of a `with`.

    With a trap for its end, a shell no longer becomes its last program, and so turns that
    program's death by a signal into a status. `may_trap` says where it may have one.
    """

    def __init__(self, command: Command, may_trap: Traps = Traps.NONE) -> None:
        self._command = command
        self._may_trap = may_trap
        self._files = PrivateFiles(command.scratch)
        self._notes: Notes | None = None
        self._is_followed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._files.remove()
        if self._notes:
            self._notes.close()

    def launch(self) -> Launch:
        assignments, script = split_values(self._command)
        if self._command.shell == "cmd":
            return launch_of(self._command, ["/C", script.partition("\n")[0]])
        if self._command.shell not in UNIX_SHELLS:
            script = f"$ErrorActionPreference = 'Stop'; {script}"
            return launch_of(self._command, ["-NoProfile", "-NonInteractive", "-Command", script])
        # All on the command's first line, so that the shell's line numbers are the author's.
        script = (self._handed_over(assignments) if assignments else "") + self._noting(script)
        arguments = [*self._command.dialect().options.split(), "-c", "--", script]
        return launch_of(self._command, arguments, (self._notes.fd,) if self._notes else ())

    def noted(self) -> Noted:
        """What the shell has noted since the last call."""
        if not self._notes:
            return Noted()
        noted = self._notes.read()
        return noted._replace(
            began=noted.began or not self._command.sources,
            lost_secrets=self._is_followed and self._notes.is_lost,
        )

    def _noting(self, script: str) -> str:
        """A short command of one line, which is the usual one, stays as it is."""
        command, is_long = self._command, len(script) > LONG_SCRIPT
        scripts = f"{text_of_files(command.sources)}\n{script}" if command.sources else script
        self._is_followed = bool(command.watch and command.watch.may_be_set_by(scripts))
        may_trap = self._may_trap is not Traps.NONE and not is_long
        is_traced = may_trap and ("\n" in script or self._is_followed)
        if not (command.sources or self._is_followed or is_traced):
            return self._handed_over(script) if is_long else script
        dialect = command.dialect()
        notes = self._notes = Notes(dialect, command.watch)
        code = notes.functions()
        if self._is_followed:
            code += notes.following(scripts)
            code += dialect.at_exit if self._may_trap is Traps.ALL else ""
        if command.sources:
            code += "".join(map(source, command.sources)) + BEGIN
            code += TELL if self._is_followed and not dialect.follow else ""
        # In zsh, our trap may need the place of a function's EXIT trap.
        minds = _MINDS_A_TRAP.search(scripts) or (command.shell == "zsh" and "EXIT" in scripts)
        if is_traced and not minds:
            untraps = self._may_trap is Traps.BEFORE_LAST
            noting = notes.with_last_noted(script, untraps) if command.is_to_fail else None
            script = noting or script
            code += notes.on_error(self._files.new_path()) if noting or not untraps else ""
        script = notes.marked(script, self._is_followed)
        return code + (self._handed_over(script) if len(script) > LONG_SCRIPT else script)

    def _handed_over(self, code: str) -> str:
        """Code that runs this code, which is thus no argument: `ps` does not show it."""
        if sourcing := self._files.sourcing(code):
            return sourcing
        encode(code)
        environment, names = dict(self._command.environment), []
        for start in range(0, len(code), LONG_SCRIPT):
            names.append(f"__cctr_part_{len(environment)}")
            environment[names[-1]] = code[start : start + LONG_SCRIPT]
        self._command = self._command._replace(environment=environment)
        return f"""eval "unset {" ".join(names)}; ${"$".join(names)}"; """
