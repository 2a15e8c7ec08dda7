"""Turn a command into the arguments of a shell of its own."""

from base64 import b64encode
from typing import Self

from cctr.drivers.shell.computed_secrets import texts_of
from cctr.drivers.shell.dialects import ZSH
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
from cctr.drivers.shell.probes import (
    BEGIN,
    TELL,
    Noted,
    Notes,
    Traps,
    has_trap,
    would_feel_a_call,
    would_show_probes,
)
from cctr.process.child import Launch
from cctr.syntax.shell import Script, read

_STOPS = "$PSNativeCommandUseErrorActionPreference"
# All on the command's first line, so that PowerShell's line numbers are the author's.
_POWERSHELL_OPENING = (
    f"$ErrorActionPreference = 'Stop'; {_STOPS} = $true; "
    "trap { if ($_.FullyQualifiedErrorId -eq 'ProgramExitedWithNonZeroCode')"
    " { exit $LASTEXITCODE }; break }; "
)
# That preference would also stop `a || b` at `a`. So it is off within each such statement, which
# PowerShell's own parser finds, and the statement stops the command if it ends in a failure.
_POWERSHELL_CHAINS = (
    ". (& { $text = [Text.Encoding]::UTF8.GetString([Convert]::FromBase64String('TEXT'));"
    " [scriptblock]::Create($text).Ast.FindAll({ $args[0].Operator -and"
    " $args[0].LhsPipelineChain -and $args[0].Parent.Statements }, $true) | ForEach-Object {"
    f" @{{ at = $_.Extent.StartOffset; code = '{_STOPS} = $false; try {{ ' }};"
    " @{ at = $_.Extent.EndOffset; code = '; if (-not $?) { exit [Math]::Max(1, $LASTEXITCODE) } }"
    f" finally {{ {_STOPS} = $true }}' }} }} | Sort-Object {{ $_.at }} -Descending |"
    " ForEach-Object { $text = $text.Insert($_.at, $_.code) }; [scriptblock]::Create($text) })"
)


class FreshShell:
    """The arguments of one shell, and the files that it needs until the end of a `with`.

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
            return launch_of(self._command, _powershell_arguments(script))
        # All on the command's first line, so that the shell's line numbers are the author's.
        script = (self._handed_over(assignments) if assignments else "") + self._with_probes(script)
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

    def _with_probes(self, script: str) -> str:
        """The script with its sources and probes. The usual command, of one line, needs none."""
        command, is_long = self._command, len(script) > LONG_SCRIPT
        texts = [*texts_of(command.sources), script]
        self._is_followed = bool(command.watch and command.watch.look_over(*texts))
        may_trap = self._may_trap is not Traps.NONE and not is_long
        wants_line = may_trap and ("\n" in script or self._is_followed)
        if not (command.sources or self._is_followed or wants_line):
            return self._handed_over(script) if is_long else script
        dialect, scripts = command.dialect(), list(map(read, texts))
        notes = self._notes = Notes(dialect, command.watch)
        code = notes.functions()
        if self._is_followed:
            code += notes.following(scripts)
            if self._may_trap is Traps.ALL or not notes.may_follow(scripts):
                code += dialect.at_exit
        if command.sources:
            code += "".join(map(source, command.sources)) + BEGIN
            code += TELL if self._is_followed and not dialect.follow else ""
            # A shell parses a whole line before it runs any of it. zsh parses the whole script.
            code += "\n" if dialect is not ZSH and any(map(_changes_syntax, scripts[:-1])) else ""
        if wants_line and self._can_take_line_probes(scripts):
            untraps = self._may_trap is Traps.BEFORE_LAST
            may_call = command.is_to_fail and not any(map(would_feel_a_call, scripts[:-1]))
            noting = notes.with_last_noted(script, untraps) if may_call else None
            script = noting or script
            code += notes.on_error(self._files.new_path()) if noting or not untraps else ""
        script = notes.marked(script, self._is_followed)
        return code + (self._handed_over(script) if len(script) > LONG_SCRIPT else script)

    def _can_take_line_probes(self, scripts: list[Script]) -> bool:
        """Whether the line that fails can be noted without a change to what the scripts do."""
        is_zsh = self._command.dialect() is ZSH
        # bash quotes the line that has a syntax error, and the probes stand on the first.
        if not (scripts[-1].is_understood or is_zsh):
            return False
        # A zsh that our trap ends from within a function does not run its EXIT trap.
        conditions = ("ERR", "ZERR", "EXIT", "0") if is_zsh else ("ERR",)
        return not any(has_trap(s, *conditions) or would_show_probes(s) for s in scripts)

    def _handed_over(self, code: str) -> str:
        """Code that runs this code from a file or the environment, where `ps` does not show it."""
        if sourcing := self._files.sourcing(code):
            return sourcing
        encode(code)
        environment, names = dict(self._command.environment), []
        for start in range(0, len(code), LONG_SCRIPT):
            names.append(f"__cctr_part_{len(environment)}")
            environment[names[-1]] = code[start : start + LONG_SCRIPT]
        self._command = self._command._replace(environment=environment)
        return f"""eval "unset {" ".join(names)}; ${"$".join(names)}"; """


def _changes_syntax(script: Script) -> bool:
    """Whether the script changes how later lines are parsed."""
    options = (word.text for call in script.calls_of("shopt") for word in call.arguments)
    return bool(script.calls_of("alias")) or "extglob" in options


def _powershell_arguments(script: str) -> list[str]:
    """Arguments under which a failing program stops the command, as under `set -e`."""
    if "||" in script:
        script = _POWERSHELL_CHAINS.replace("TEXT", b64encode(encode(script)).decode())
    return ["-NoProfile", "-NonInteractive", "-Command", _POWERSHELL_OPENING + script]
