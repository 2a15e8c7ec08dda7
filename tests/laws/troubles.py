"""Scenes that are not green, whatever the program does."""

from laws.checks import plain
from laws.corpus import Case


def _single(command, block="", *directives):
    return lambda maker: [Case(maker.key(), command, block, list(directives)), plain(maker)]


def _service(maker, name):
    return Case(maker.key(), "echo up; exec sleep 600", "", [f"%service {name}", "%ready log /up/"])


def flaky(maker):
    key = maker.key()
    return [Case(key, f"test -e {key} || {{ touch {key}; false; }}", directives=["%retry 2"])]


def dying_service(maker):
    name = maker.name()
    start = _service(maker, name)
    wait = f"while ps -o stat= -p <<{name}.pid>> | grep -qv Z; do sleep 0.01; done"
    return [start, Case(maker.key(), f"kill -KILL <<{name}.pid>>; {wait}")]


def guarded_setup(maker):
    maker.choice(maker.setups).cases.append(Case(maker.key(), "echo 'SKIP: no key' >&2; exit 1"))
    return [plain(maker)]


# These are not green under --strict, or not wholly, even if the program is right.
UNSTEADY = [flaky, dying_service, guarded_setup]
UNSTEADY += [
    _single("true", "", "%needs no-such-program"),
    _single("true", "", "%env-file missing.env"),
    _single("sh -c 'echo said; exit 2'", "said"),
    _single("echo 'SKIP: no cloud' >&2; false", "", "%require"),
    _single("sleep 60", "", "%timeout 20ms"),
    _single("echo <<$UNSET_VARIABLE>>"),
    _single("echo 1\n! true\necho 2", "1\n2"),
]


def redefined(maker):
    """The last case fails, unless the one before it is left out."""
    name = maker.name()
    return [
        Case(maker.key(), "echo 1", f"<<{name}: int>>"),
        Case(maker.key(), "echo 2", f"<<{name}: int>>", ["%tag slow"]),
        Case(maker.key(), f"test <<{name}>> = 1"),
    ]


def one_row_more(maker):
    kept = maker.name()
    return [
        Case(maker.key(), "true", where=[f'let {kept}["a"] = 1']),
        Case(maker.key(), "true", "", ["%tag slow"], [f'let {kept}["b"] = 2']),
        Case(maker.key(), "true", where=[f"* len({kept}) == 1"]),
    ]


def stopped(maker):
    name = maker.name()
    return [
        _service(maker, name),
        Case(maker.key(), "true", "", [f"%stop {name}", "%tag slow"]),
        Case(maker.key(), f"kill -0 <<{name}.pid>>"),
    ]


def new_replies(maker):
    name = maker.name()
    return [
        Case(maker.key(), "GET /state -> 200", "", [f"%mock {name}"]),
        Case(maker.key(), "GET /state -> 503", "", [f"%mock {name}", "%tag slow"]),
        Case(maker.key(), f"GET <<{name}.url>>/state", "200", ["%http"]),
    ]


def needs_a_capture(maker):
    name = maker.name()
    return [
        Case(maker.key(), "echo 1", f"<<{name}: int>>", ["%tag slow"]),
        Case(maker.key(), f"test <<{name}>> = 2"),
    ]


def spoils_teardown(maker):
    name = maker.name()
    maker.teardown.cases.append(Case(maker.key(), f"test <<{name}>> = 2"))
    return [Case(maker.key(), "echo 1", f"<<{name}: int>>", ["%tag slow"]), plain(maker)]


def disturbing(maker):
    """One case spoils another through the work directory, in a way that only a run shows."""
    left = f"left-by-{maker.key()}"
    spoiler = Case(maker.key(), f"touch {left}", directives=["%tag slow"])
    return [spoiler, Case(maker.key(), f"test ! -e {left}")]


# These are red as a whole, and may seem green in parts.
ENTANGLED = [redefined, one_row_more, stopped, new_replies, needs_a_capture, spoils_teardown]
