"""The law: a command gives the output, status and files that the plain shell gives.

The plain shell gets the same text, with each reference's value in a variable.
"""

import os
import random
import re
import shutil
import subprocess
from types import SimpleNamespace

import pytest
from harness import require
from running import IS_SOAK

from cctr.drivers.shell import run_in_fresh_shell
from cctr.drivers.shell.computed_secrets import Watch
from cctr.drivers.shell.launching import Command
from cctr.drivers.shell.probes import Traps
from cctr.drivers.shell.shared import ShellProcess
from cctr.model.observation import Data
from cctr.model.settings import Settings
from cctr.process.child import Limits
from cctr.process.control import Alarm
from cctr.process.stopping import Leftovers

SCRIPTS = 1500 if IS_SOAK else 40
LIMITS = Limits(120, 1 << 20, Alarm())
CASE = SimpleNamespace(settings=Settings())
# bash 5.2 says this of itself when `set -e` ends it within an `eval` in a function.
OWN_COMPLAINT = rb".*pop_var_context: .*\n"
VALUES = ["a  b", "*", "", 'it\'s "$x" `y` \\', "1\n2", "-n"]
# How a reference is written in each place, and how an author would write the variable there.
REFERENCES = {"«bare»": '"$V"', "«double»": "${V}", "«single»": "'\"$V\"'"}
LIBRARY = """\
put() { printf '[%s]' "$@"; echo; }
case_of() { echo x; }
fail() { return "$1"; }
"""
LOGIN = "login() { LIB_TOKEN=$(echo from-a-function); }\n"

SIMPLE = [
    "true", "echo a", "echo b >&2", "echo $?", "echo c >>file", "x=$?; echo $x", ": word",
    "put «bare» a«bare»", 'put "«double» $(case_of) «double»"', "put 'a «single»'",
    'put "$(put «bare»)" "`put «bare»`"', 'put "${none:-«double»}"', "put $(echo case) «bare»",
    "cat <<E\n«double» $? ${none:-«double»}\nE\n:", "cat <<'E' >>file\n$x; it's\nE\n:",
    "set +e", "set +e", "set -e", "set -u", "set -f", "IFS=:", "IFS='_; c1'",
    "set -- 1 2; echo $#",
    "API_TOKEN=abcd1234efgh5678", "API_TOKEN=$(echo made)", "export B_KEY=«bare»",
    "API_TOKEN=abcdefghijk RC=$? sh -c 'echo $RC $API_TOKEN'",
    "A_TOKEN=«bare» RC=$? sh -c 'echo \"$RC $A_TOKEN\"'", "read -r C_SECRET <../lib.sh",
    "echo 'y=1; echo in $?' >inner; . ./inner", "eval 'echo $?'", "! false", "true | cat",
    "echo ${y-none}", "true & wait", "exec 3>>three; echo d >&3", "echo a \\\n b # it's",
    "set -a; z=1; env | grep -e ^z= -e cctr_",
]  # fmt: skip
FAILING = [
    "false", "fail 3", "sh -c 'exit 4'", "(exit 5)", "test -e nope", "x=$(exit 6)", "! true",
    "false | true", "true | fail 7", "A_TOKEN=$(exit 8)", "eval 'false; echo on'",
    "g() { false; echo on; }; h() { g; echo on; }; h", "g() { while :; do return 2; done; }; g",
]  # fmt: skip
BASH_AND_ZSH = ["[[ a = b ]]", "(( 0 ))", "cat <<< «bare»", "a=(«bare» 2); echo ${#a[@]}"]
OWN = {
    "bash": [
        *BASH_AND_ZSH, "true | false || echo ${PIPESTATUS[@]}", ": last; echo $_",
        "set +e; fail 2 | A_TOKEN=$PWD true; echo ${PIPESTATUS[*]}", "set +o pipefail",
        "[[ ab =~ a(b) ]]; A_TOKEN=$?; echo ${BASH_REMATCH[1]}", "declare -f fail",
        "echo 'false; echo on' >bad; . ./bad",
    ],
    "zsh": [
        *BASH_AND_ZSH, "true | false || echo $pipestatus", ": last; echo $_",
        "() { emulate -L zsh; false; fail $?; }", "{ fail 9 } always { echo always }",
        "() { emulate -L zsh; trap 'echo own $?' EXIT; false; }",
        "() { emulate -L zsh; TRAPEXIT() { echo own }; false; true; }",
    ],
    "sh": ["echo 'false; echo on' >bad; . ./bad"],
}  # fmt: skip
# These end a shared shell, or stay in force in it.
FRESH_ONLY = [
    "exit", "exit 9", "exec sh -c 'echo last; exit 2'", "trap 'echo end $?' EXIT",
    "alias hi='echo hello'\nhi 2>&- || :",
]  # fmt: skip
FRESH_OWN = ["trap 'echo err $?' ERR", "echo $LINENO"]
COMPOUND = [
    "if ◇; then ◇; else ◇; fi", "for i in 1 2; do ◇; done", "{ ◇; } && { ◇; }", "{ ◇; } || { ◇; }",
    "( ◇; ◇ )", "{ ◇; } | cat", "f#() { ◇; ◇; }; f#", 'put "$( ◇ )"', "case «bare» in *) ◇;; esac",
    "while read -r line; do ◇; done <../one", "if { ◇; }\nthen\n◇\nfi", "{ ◇; } >>file 2>&1",
]  # fmt: skip


# Scripts on which a longer search has found a difference.
FOUND = {
    "bash": ["IFS=1\nf0() { eval 'false; echo on'; }; f0"],
    "sh": ["IFS=1\n! true; ( A_TOKEN=abcdefghijk RC=$? sh -c 'echo $RC' )"],
    "zsh": [
        "A_TOKEN=$(echo a); ( trap 'echo end' EXIT; true )",
        "true\n( () { emulate -L zsh; false; }; echo on )",
    ],
}


def generate(chance, shell, is_shared):
    own = OWN[shell] + ([] if is_shared else FRESH_ONLY + FRESH_OWN * (shell != "sh"))

    # bash 3.2 finds the end of a substitution by counting its quotes and brackets.
    def statement(depth, is_in_brackets=False):
        if depth < 2 and chance.random() < 0.3:
            forms = [form for form in COMPOUND if not (is_in_brackets and "case" in form)]
            form = chance.choice(forms).replace("#", str(depth))
            inside = is_in_brackets or "$(" in form
            return re.sub("◇", lambda _: statement(depth + 1, inside), form)
        text = chance.choice(chance.choices([SIMPLE, FAILING, own], [5, 1, 2])[0])
        return "true" if is_in_brackets and "it's" in text else text

    parts = [statement(0) + chance.choice(["\n", "\n", "; "]) for _ in range(chance.randint(1, 6))]
    text = "".join(part.replace("it's; ", "it's\n") for part in parts)
    return re.sub(r"# it's(?!\n)", "", text).rstrip("; \n")


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def emptied(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder


def plainly(shell, text, value, scratch):
    for mark, variable in REFERENCES.items():
        text = text.replace(mark, variable)
    options = ["-e"] if shell == "sh" else ["-e", "-o", "pipefail"]
    work = emptied(scratch / "work")
    done = subprocess.run(
        [shell, *options, "-c", f". {scratch}/lib.sh; {text}"],
        cwd=work, env={**os.environ, "V": value}, stdin=subprocess.DEVNULL, capture_output=True,
        check=False,
    )  # fmt: skip
    stderr = re.sub(OWN_COMPLAINT, b"", done.stderr)
    return done.stdout, stderr, done.returncode, files_in(work)


def command_of(shell, text, value, scratch, is_to_fail=False):
    pieces = re.split("|".join(REFERENCES), text)
    parts = [part for piece in pieces for part in (Data(value, "<<v>>"), piece)][1:]
    sources, watch = (f"{scratch}/lib.sh",), Watch((), lambda _: None)
    return Command(tuple(parts), shell, os.environ, str(scratch), sources, watch, is_to_fail)


def in_shared_shell(command):
    """A case that has failed comes before it, and the shell must still be there after it."""
    session = ShellProcess(CASE, command, Leftovers())
    try:
        before = command._replace(text=("kept=yes; false",))
        assert session.run(CASE, before, LIMITS, is_merged=False)[0].status == 1
        seen, _ = session.run(CASE, command, LIMITS, is_merged=False)
        after, _ = session.run(CASE, command._replace(text=("echo $kept",)), LIMITS, False)
        if after != (b"yes\n", b"", 0, None):
            seen.stderr.extend(b"the shell did not outlive the case")
        session.end(LIMITS)
    finally:
        session.close()
    return seen


@pytest.fixture(params=["bash", "bash 3.2", "sh", "zsh"])
def shell(request, monkeypatch):
    if request.param == "bash 3.2":
        if not shutil.which("bash", path=os.environ.get("BASH32", "")):
            pytest.skip("BASH32 names no directory that holds bash 3.2")
        monkeypatch.setenv("PATH", f"{os.environ['BASH32']}:{os.environ['PATH']}")
    require(name := request.param.split()[0])
    return name


@pytest.mark.parametrize("is_shared", [False, True], ids=["fresh", "shared"])
def test_a_command_does_what_the_plain_shell_does(shell, is_shared, tmp_path):
    (tmp_path / "one").write_text("1\n")
    differences = []
    for seed in range(-len(FOUND[shell]), SCRIPTS):
        chance = random.Random(f"{seed} {is_shared}")
        (tmp_path / "lib.sh").write_text(LIBRARY + chance.choice(["", LOGIN]))
        text = FOUND[shell][seed] if seed < 0 else generate(chance, shell, is_shared)
        value = chance.choice(VALUES)
        wanted = plainly(shell, text, value, tmp_path)
        # Each pair stands for one form of `%exit`.
        traps, is_to_fail = chance.choice(
            [(Traps.ALL, False), (Traps.ALL, True), (Traps.BEFORE_LAST, True), (Traps.NONE, False)]
        )
        work, command = (
            emptied(tmp_path / "work"),
            command_of(shell, text, value, tmp_path, is_to_fail),
        )
        if is_shared:
            seen = in_shared_shell(command)
        else:
            seen, _ = run_in_fresh_shell(command, LIMITS, Leftovers(), traps)
        stderr = re.sub(OWN_COMPLAINT, b"", seen.stderr)
        if (got := (bytes(seen.stdout), stderr, seen.status, files_in(work))) != wanted:
            differences.append((len(text), seed, text, value, got, wanted))
    assert not differences, "\n".join(map(repr, sorted(differences)[:5]))
