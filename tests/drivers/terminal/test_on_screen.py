"""`%output screen`, on real full-screen programs."""

import pytest
from harness import case, require
from load import busy_processors
from running import IS_SOAK, assert_gone, assert_passes, failure

from cctr.drivers.terminal import transcript

MENU = """
import curses
def main(window):
    row = 0
    while True:
        window.erase(); window.box(); window.addstr(1, 2, f"row {row}"); window.refresh()
        row += {curses.KEY_DOWN: 1, curses.KEY_NPAGE: 10}.get(window.getch(), 100)
curses.wrapper(main)
"""
KEY_NAMES = """
import curses
def main(window):
    window.addstr("go")
    while True:
        window.addstr(" " + curses.keyname(window.getch()).decode())
curses.wrapper(main)
"""


def box(text):
    return f"┌{'─' * 18}┐\n│ {text:17}│\n│{' ' * 18}│\n└{'─' * 18}┘"


# The command, its keys, the screen after them, and the one before the last key.
PROGRAMS = {
    "less": (
        "seq -f 'line %g' 20 | less", '"line 3" space',
        "line 4\nline 5\nline 6\n:", "line 1\nline 2\nline 3\n:",
    ),
    "vim": (
        "exec vim -u NONE -i NONE -n", '"~" i a b enter c esc k x',
        "b\nc\n~", "ab\nc\n~",
    ),
    "fzf": (
        "printf '%s\\n' ant bee cat | fzf --no-unicode --info=hidden --reverse", '"cat" a t down',
        "> at\n  ant\n> cat", "> at\n> ant\n  cat",
    ),
    "curses": ("exec python3 -SI menu.py", '"row 0" down pagedown', box("row 11"), box("row 1")),
}  # fmt: skip
TOP = "%isolate\n%output screen\n%pty 20x4\n"


def screen(command, expected="", *more, **options):
    return case(command, expected, directives=["%output screen", *more], **options)


@pytest.mark.parametrize("program", PROGRAMS)
def test_real_programs_get_no_wrong_verdict(project, cctr, program):
    """The screen from before the last key is the likeliest to pass by mistake."""
    require("python3" if program == "curses" else program)
    command, keys, after, before = PROGRAMS[program]
    right = case(command, after, name="right", directives=[f"%press {keys}"])
    wrong = case(command, before, name="wrong", directives=[f"%press {keys}", "%timeout 3s"])
    suites, rights, wrongs = (20, 8, 2) if IS_SOAK else (1, 1, 1)
    for number in range(suites):
        project.write(f"c/{number}/fixture/menu.py", MENU)
        project.write(f"c/{number}/t.txt", TOP + right * rights + wrong * wrongs)
    with busy_processors():
        outcome = cctr("c", "-j", suites)
    assert "/t: right" not in outcome.out
    assert f"{suites * rights} passed, {suites * wrongs} failed" in outcome.out


def test_every_named_key_is_the_one_that_curses_knows(project, cctr):
    names = {
        "up": "UP", "down": "DOWN", "left": "LEFT", "right": "RIGHT", "home": "HOME", "end": "END",
        "pageup": "PPAGE", "pagedown": "NPAGE", "delete": "DC", "shift-tab": "BTAB",
    } | {f"f{number}": f"F({number})" for number in range(1, 13)}  # fmt: skip
    project.write("s/fixture/keys.py", KEY_NAMES)
    press = f'%press "go" {" ".join(names)} alt-x alt-left'
    seen = f"go {' '.join(f'KEY_{name}' for name in names.values())} ^[ x kLFT3"
    plain = case(
        "printf '\\033[?1hgo'; read -rsn3 k; echo ${k#?}",
        "goOA",
        directives=["%pty", '%press "go" up'],
    )
    project.write("s/t.txt", screen("exec python3 -SI keys.py", seen, "%pty 300x3", press) + plain)
    assert_passes(cctr("s", "--strict", env={"TERM": "xterm"}), 2)


def test_a_program_that_still_runs_is_stopped_and_that_is_no_failure(project, cctr):
    command = 'sleep 600 & echo $! > "$HERE/pid"; echo $TERM; wait'
    project.write(
        "s/t.txt",
        screen(command, "xterm")
        + case('! kill -0 $(cat "$HERE/pid") 2>&- || ps -o stat= $(cat "$HERE/pid") | grep -q Z'),
    )
    assert_passes(cctr("s", "--strict", env={"TERM": "dumb"}), 2)
    assert_gone(project / "pid")


def test_prompts_are_looked_for_on_the_screen(project, cctr):
    ask = 'read -rp "Name: " name; sleep 0.2'
    project.write(
        "s/t.txt",
        screen(r"printf 'Nxme: \rNa\033[4C'; read n; echo $n", "Name: a\na", '%answer "Name: " "a"')
        + screen(f"{ask}; {ask}", "Name: a\nName: b", '%answer "Name:" "a"', '%answer "Name:" "b"')
        + screen(
            "printf 'long prompt'; read n",
            "long p\nrompt",
            "%pty 6x3",
            '%press "long prompt" enter',
        )
        + screen(
            "echo Menu; read -sn1; read -sn1 k; echo $k",
            "Menu\nb",
            '%press "Menu" a',
            '%press "Menu" b',
        ),
    )
    assert_passes(cctr("s", "--strict"), 4)


def test_a_screen_does_not_pass_before_its_time(project, cctr):
    late = "echo ok; sleep 0.6; exit 1"
    texts = {
        "status": screen(late, "ok", "%exit 0"),
        "constraint": screen(late, "ok", where=["exit_status == 0"]),
        "seconds": screen("echo ok; sleep 1.5", "ok", where=["seconds < 1.4"]),
        "blank": screen(late),
        "silent": screen("sleep 0.6; echo late", "", "%silent"),
        "placeholder": screen("sleep 0.6; echo bad", "<<all>>", where=['all != "bad"']),
        "busy": screen("echo ok; while ((SECONDS < 2)); do :; done; echo bad", "ok"),
        "unread": screen(
            "stty raw -echo; printf ok; sleep 600", "ok", '%press "ok" x', "%timeout 2s"
        ),
    }
    for name, text in texts.items():
        project.write(f"c/{name}/t.txt", text)
    assert f"0 passed, {len(texts)} failed" in cctr("c", "-j", 8).out


def test_a_screen_that_never_matches_is_shown_and_can_be_recorded(project, cctr, monkeypatch):
    monkeypatch.setattr(transcript, "PROMPT_SECONDS", 1.0)
    command = "echo $((6 * 7)); exec sleep 600"
    file = project.write("s/t.txt", screen(command, "41") + screen(command, name="blank"))
    outcome = cctr("s")
    assert "-41\n+42" in failure(outcome, "a")
    assert "still running after 1s" in failure(outcome, "blank")
    assert "| 42" in failure(outcome, "blank")
    cctr("s/t.txt:1", "-u")
    assert "---\n42\n" in file.read_text()


@pytest.mark.parametrize(
    ("directives", "command"),
    [
        (["%output screen", "%pty 12x6"], 'echo "key: $PIN"'),
        (["%output screen", "%pty 8x2"], 'printf "$PIN"'),
        (["%output screen", "%pty 26x5", "%timeout 1s"], 'echo "key: $PIN" | less -N'),
        (["%output screen", "%pty 20x5", "%timeout 1s"], 'echo "key: $PIN" | less -S'),
        (["%output raw"], 'echo "$PIN" | grep --color=always 4b'),
        (["%output raw", "%pty"], 'echo "$PIN" | fold -w 9'),
    ],
)
def test_a_secret_stays_hidden_however_it_is_drawn(project, cctr, directives, command):
    secret = "q7z1x8w2k4b9j3v6y5m0p7r2"
    file = project.write("s/t.txt", "%secret PIN\n" + case(command, "other", directives=directives))
    shown = cctr("s", "-vv", env={"PIN": secret}).text + cctr("s", "-u", env={"PIN": secret}).text
    assert "[secret PIN]" in shown or "the output is not shown" in shown
    for start in range(len(secret) - 3):
        assert secret[start : start + 4] not in shown + file.read_text()


def test_wait_starts_a_program_that_stays_open_again_only_under_a_timeout(project, cctr):
    command = "echo x >> {0}; test $(grep -c x {0}) = 1 && echo first || echo later; exec sleep 600"
    once = screen(command.format("a"), "later", "%wait 3s")
    again = screen(command.format("b"), "later", "%wait 60s", "%timeout 3s", name="again")
    project.write("s/t.txt", once + again)
    outcome = cctr("s", "-v")
    assert "limit each attempt with %timeout" in failure(outcome, "a")
    assert "✓ s/t: again" in outcome.out
