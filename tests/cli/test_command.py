"""`--help`, and completion in real shells, set up as the manual says."""

import re

import pytest
from harness import ROOT, require

from cctr.cli import ConsoleFlags
from cctr.cli.command import command
from cctr.cli.flags import GROUPS
from cctr.cli.person import needs_parsing, run_paths
from cctr.directives.registry import REGISTRY


def test_help_groups_every_flag_and_shows_examples(project):
    outcome = project.run("--help", env={"COLUMNS": "80"})
    assert outcome.code == 0
    sections = dict(re.findall(r"(?m)^(\w.*):\n((?:  .*\n)+)", outcome.out))
    for title, options in GROUPS.items():
        listed = re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", sections[title])
        assert listed == [option.opts[-1] for option in options]
    assert len(re.findall(r"(?m)^  cctr ", sections["Examples"])) >= 3
    assert max(map(len, outcome.out.splitlines())) <= 80


@pytest.mark.parametrize(("shell", "bare"), [("bash", "--norc"), ("zsh", "-f")])
def test_tab_completes_flags_and_paths(project, terminal, shell, bare):
    require(shell)
    manual = (ROOT / "docs/command-line.md").read_text()
    project.write("rc", re.search(rf"(?s)```{shell}\n(.*?)```", manual)[1])
    project.write("contracts/pricing.txt", "")
    shown = terminal(bare, command=[shell], env={"HOME": str(project.root)}, columns=120)
    shown.child.sendline("source ./rc; PS1=$((6 * 7))'> '")
    shown.shows("42>$")
    shown.child.send("cctr --last-f\t")
    shown.shows("cctr --last-failed$")
    shown.child.send("contr\t")
    shown.shows("cctr --last-failed contracts/$")
    shown.child.send("pri\t")
    shown.shows("cctr --last-failed contracts/pricing.txt$")


def test_help_names_every_directive(cctr):
    # A name may be wrapped at its hyphen.
    text = re.sub(r"-\n +", "-", cctr("--help").out)
    assert {f"%{name}" for name in REGISTRY} <= set(text.split())


@pytest.mark.parametrize("paths", [[], ["a"], ["a.txt:3", "", "b c"]])
def test_paths_alone_ask_for_the_same_run_with_and_without_click(monkeypatch, paths):
    asked = []

    def main(invocation, person):
        names = [name for name in vars(ConsoleFlags) if not name.startswith("_")]
        asked.append((invocation, {name: getattr(person._flags, name) for name in names}))
        return 0

    monkeypatch.setattr("cctr.runner.modes.main", main)
    assert not needs_parsing(paths)
    run_paths(paths)
    command(paths, standalone_mode=False)
    assert asked[0] == asked[1]
