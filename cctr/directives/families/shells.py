"""Directives about the shell that runs a command.

In PowerShell, a command that wants to read `$LASTEXITCODE` itself begins with
`$PSNativeCommandUseErrorActionPreference = $false`.
"""

from collections.abc import Iterator

from cctr.directives.entry import Entry, Header, Reach, Values, flag, one_of, paths
from cctr.directives.families.choosing import PLATFORM
from cctr.model.settings import Action, Language, Settings
from cctr.model.source import Invalid

TITLE = "Shells"
# The channels that say nothing of the output.
MEASURES = frozenset({"exit_status", "seconds"})
_CHANNELS = MEASURES | {"stdout", "stderr"}
# What a case is, unless a directive makes it something else.
COMMAND = Action("shell", channels=_CHANNELS)
TERMINAL = Action("terminal", "%pty", channels=_CHANNELS)

_SHELLS = ("bash", "sh", "zsh", "powershell", "cmd")
_UNIX = {"unix", "linux", "macos"}
_ONLY_ON = {"cmd": {"windows"}, "sh": _UNIX, "zsh": _UNIX}
_CLASSIC_SPELLING = {"macos": "MacOS"}


def is_in_unix_shell(settings: Settings, action: Action) -> bool:
    """Whether a case's command is a script for bash, sh or zsh."""
    return action.language is Language.SHELL and settings[SHELL] not in ("cmd", "powershell")


def is_in_shared_shell(settings: Settings, action: Action) -> bool:
    """Whether a case runs in its file's one shell. A terminal or a service gets a fresh one."""
    return settings[ONE_SHELL] and action is COMMAND


def _fits_the_rest(_: Header, settings: Settings) -> Iterator[Invalid]:
    shell, platforms = settings[SHELL], settings[PLATFORM]
    if shell in _ONLY_ON and platforms and _ONLY_ON[shell].isdisjoint(platforms):
        names = ", ".join(_CLASSIC_SPELLING.get(name, name.title()) for name in platforms)
        yield Invalid(
            f"shell '{shell.title()}' is not compatible with platforms [{names}]",
            code="directive-clash",
        )
    if shell in ("cmd", "powershell") and (settings[ONE_SHELL] or settings[SOURCE]):
        yield Invalid("'%one-shell' and '%source' need bash, sh or zsh", code="directive-clash")


# fmt: off
SHELL: Entry[str] = Entry(
    ("%shell sh",),
    "Run the command in `bash` (the default), `sh`, `zsh`, `powershell` or `cmd`.",
    lambda arguments: one_of(arguments.read(r"\S+")[0], _SHELLS, "shell"), "bash",
    reach=Reach.FILE, values=Values.CELL, check=_fits_the_rest, for_cleanup=True)
SOURCE = Entry[tuple[str, ...]](
    ("%source lib.sh",),
    "Source a file that lies beside the corpus file, before the command.",
    paths, (), adds=True, reads=iter, for_cleanup=True)
ONE_SHELL = Entry(
    ("%one-shell",),
    "Run a file's cases in one shell, which keeps its directory, variables and functions.",
    flag, False, reach=Reach.NO_CASE, values=Values.NONE)
