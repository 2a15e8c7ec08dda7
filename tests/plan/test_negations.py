"""A `! command` is reported exactly where a real shell would lose its failure."""

import subprocess

import pytest

from cctr.plan.slips.scripts import negations, unheeded
from cctr.syntax.shell import read

# In each script, `! true` is the check that ought to fail.
LOST = [
    "! true\necho done",
    "! true; echo done",
    "echo a # it's\n  ! true | cat\necho b",
    "true && ! true\n:",
    "! true && ! false\n:",
    "if true; then\n  ! true\nfi\n:",
    "{ ! true; } 2>&1\n:",
    "(! true; :)",
    "f() {\n  ! true\n  :\n}\nf",
    "function f { ! true; :; }; f",
    "for x in true false; do ! $x; done",
    "for ((i = 0; i < 1; i++)); do ! true; :; done",
    "case a in (b|c) ;; a) ! true;; esac\n:",
    "cat <<EOF; cat <<-'A B'\nit's\nEOF\n\t\"\n\tA B\n! true\n:",
    'x="$(case a in a) echo ")";; esac)" y=(1 2) z=${x:-"}"}$((1 << 2))\n! true\n:',
    ": a\\ #b <(echo) $'\\''; ! true\n:",
]
KEPT = [
    "! true",
    ":\n! true\n\n# the end",
    ":\n! true \\\n  argument",
    ":\n! true <<EOF\ntext\nEOF",
    "! true || exit 1\n:",
    "! true ||\n  exit 1\n:",
    "{ ! true; } || exit 1\n:",
    "! true\ntest $? = 0\n:",
    "! true\nexit\n:",
    "(! true)\n:",
    "echo | { ! true; }\n:",
    "f() { ! true; }\nf\n:",
    "f()\n{\n  ! true\n}\nf\n:",
    "if true; then\n  ! true\nelse\n  ! true\nfi",
    "case a in\n  a) ! true ;;\n  b) : ;;\nesac",
]
NO_CHECK = [
    "if ! true; then :; fi\n:",
    "if\n  ! true\nthen :; elif ! true; then :; fi\n:",
    "while ! true; do :; done; until ! false; do :; done\n:",
    "! true && echo no\n:",
    "cat <<EOF\n! true\nEOF\n:",
    "echo 'a\n! true\n' \"\n! true\n\"\n:",
    "# ! true\n:",
    "[ ! -e x ]; test ! -e x; find . \\\n  ! -name x\n:",
    "[[ -e x ||\n  ! -e x ]]\n:",
    "(( 1 &&\n ! 0 ))\n:",
    "a=(\n! true\n)\n:",
    "case a in\n! ) ;;\nesac\n:",
    "x=$(\n! true\n)\n:",
    "set +e\n! true\n:",
    "! true &\n:",
    "! true\necho 'unclosed",
    "! true\nfi",
    "! true\n" + "$(" * 5000,
]


def status(script):
    return subprocess.run(["bash", "-eo", "pipefail", "-c", script], capture_output=True).returncode


@pytest.mark.parametrize("script", LOST)
def test_a_failure_that_the_shell_loses_is_found(script):
    assert status(script) == 0
    assert [script[at : at + 2] for at in negations(script)] == ["! "]


@pytest.mark.parametrize("script", KEPT)
def test_a_failure_that_counts_is_no_alarm(script):
    assert status(script) == 1
    assert negations(script) == []


@pytest.mark.parametrize("script", NO_CHECK, ids=lambda script: script[:40])
def test_a_mark_that_is_no_check_is_no_alarm(script):
    assert negations(script) == []


@pytest.mark.parametrize("script", [*LOST, *KEPT])
def test_a_failure_before_two_ampersands_is_lost_in_the_same_places(script):
    script = script.replace("! $x", "test $x = false && true").replace("! true", "false && true")
    lost = [s for s in unheeded(read(script)) if s.pipelines[-1].joiner.text == "&&"]
    assert bool(lost) == (status(script) == 0)
