"""Streaming under -vv, and the limits on output."""

import pytest
from harness import case, eventually
from running import assert_passes, failure, finish, memory_cap, verdicts


def test_output_is_streamed_while_the_command_runs(project):
    wait = 'until test -e "$HERE/seen"; do sleep 0.01; done'
    command = f"echo early; {wait}; printf 'caf\\303'; sleep 0.05; printf '\\251\\n\\nend'"
    project.write("s/t.txt", case(command, "early\ncafé\n\nend"))
    with project.start("s", "-vv", env={"API_TOKEN": "n0t-in-the-output"}) as process:
        assert process.stdout.readline() == "starting s/t: a\n"
        assert process.stdout.readline() == "[s/t:a] early\n"
        project.write("seen", "")
        assert process.stdout.read().startswith("[s/t:a] café\n[s/t:a] \n[s/t:a] end\n✓")
    assert process.returncode == 0


def test_every_driver_streams_and_keeps_its_verdict(project):
    both = "echo err >&2; printf out"
    project.write("s/u.txt", "%one-shell\n" + case(both, "outerr", name="shared"))
    outcome = project.corpus(
        case(both, "outerr")
        + case(both, "err\nout", name="pty", directives=["%pty"])
        + case("echo err; sleep 600", name="api", directives=["%service api", "%ready log /err/"]),
        "-vv",
    )
    assert_passes(outcome, 4)
    for label in ("t:a", "t:pty", "t:api", "u:shared"):
        assert f"[s/{label}] err\n" in outcome.out


def test_a_reader_that_stalls_does_not_hold_up_the_command(project):
    project.write("s/t.txt", case('seq 100000; touch "$HERE/done"'))
    process = project.start("s", "-vv")
    eventually((project / "done").exists)
    outcome = finish(process)
    assert_passes(outcome, 1)
    assert outcome.out.count("[s/t:a] ") == 100_000


@pytest.mark.parametrize(
    ("top", "directives"),
    [("", []), ("%one-shell\n", []), ("", ["%service s", "%ready log /never/"])],
    ids=["shell", "one-shell", "service"],
)
def test_endless_output_is_refused_within_bounded_memory(project, top, directives):
    flood = case('yes "$API_TOKEN"', name="flood", directives=directives)
    outcome = project.corpus(
        top + flood + case("true"), "-v", env={"API_TOKEN": "sw0rdf1sh-77"}, **memory_cap(400)
    )
    assert verdicts(outcome) == {"flood": "failed", "a": "passed"}
    assert "limit of 64 MiB; see --max-output" in failure(outcome, "flood")
    assert len(outcome.out) < 100_000
    assert "sw0r" not in outcome.out


def test_the_limit_can_be_set_and_counts_both_streams(project):
    outcome = project.corpus(
        case("printf %4096s x", name="at the limit")
        + case("printf %4096s x; echo >&2", name="past it")
        + case("yes", name="terminal", directives=["%pty"])
        + case("yes", "<<key>>", name="secret", directives=["%secret key"]),
        *("-v", "--max-output", "4K"),
        **memory_cap(200),
    )
    assert verdicts(outcome).pop("at the limit") == "passed"
    for name in ("past it", "terminal", "secret"):
        assert "limit of 4096 bytes" in failure(outcome, name)


def test_memory_does_not_grow_with_the_output_of_passed_cases(project):
    loud = "head -c 4000000 /dev/zero | tr '\\0' x"
    passing = [case(loud, f"<<out{number}: string>>") for number in range(20)]
    kib = "grep VmRSS /proc/$PPID/status | tr -dc 0-9"
    before = case(kib, "<<before>>")
    after = case(kib, "<<after>>", where=["after - before < 35 * 1024"])
    assert_passes(project.corpus("".join([*passing[:3], before, *passing[3:], after])), 22)
