"""PowerShell stops at a program that fails, and gives its status."""

import pytest
from harness import case, require

# What each prints, and its status.
COMMANDS = {
    "sh -c 'echo a; exit 3'\necho no": ("a", 3),
    "function f { sh -c 'exit 4' | cat; echo no }\n$x = f\necho no": ("", 4),
    "false || echo 'é handled'\ntry { false } catch { echo caught }\nfalse || sh -c 'exit 5'\n"
    "echo no": ("é handled\ncaught", 5),
}


@pytest.mark.parametrize("command", COMMANDS)
def test_a_failing_program_stops_the_command(run, monkeypatch, command):
    require("pwsh")
    monkeypatch.setenv("POWERSHELL_TELEMETRY_OPTOUT", "1")
    monkeypatch.setenv("POWERSHELL_UPDATECHECK", "Off")
    output, status = COMMANDS[command]
    directives = ["%shell powershell", f"%exit {status}", *["%silent"] * (not output)]
    assert run(case(command, output, directives=directives)).cases[0].status == "passed"
