"""Scenes that learn a secret in one way, and let it out in another."""

import json
import shlex
from typing import NamedTuple

from laws.checks import plain
from laws.corpus import Answer, Case

# With a table these are parse errors, after which nothing runs.
_NOT_FOR_ROWS = ("%service", "%timeout <", "%source")


class Planting(NamedTuple):
    """After `cases`, a case with `directives` has the secret as `reference`, or as shell `word`."""

    word: str
    reference: str | None = None
    directives: tuple[str, ...] = ()
    cases: tuple[Case, ...] = ()


def _variable(maker):
    """A name that says it is secret, or one that is declared so."""
    if maker.chance(0.5):
        return f"{maker.name().upper()}_{maker.choice(['TOKEN', 'KEY', 'PASSWORD'])}", []
    name = maker.name().upper()
    return name, maker.anywhere(f"%secret {name}")


def _of_variable(name, directives, is_known_to_cctr=True):
    return Planting(f'"${name}"', f"<<${name}>>" if is_known_to_cctr else None, tuple(directives))


def from_the_caller(maker, secret):
    name, directives = _variable(maker)
    maker.corpus.environment[name] = secret
    return _of_variable(name, [*directives, f"%isolate keep API, {name}"])


def from_a_directive(maker, secret):
    name, directives = _variable(maker)
    return _of_variable(name, directives + maker.anywhere(f"%env {name}={secret}"))


def from_an_env_file(maker, secret):
    name, directives = _variable(maker)
    file = maker.beside(f"{maker.key()}.env", f"{name}='{secret}'\n")
    return _of_variable(name, [*directives, f"%env-file {file}"])


def from_a_sourced_file(maker, secret):
    name, directives = _variable(maker)
    bare, assigned = maker.key(), maker.key()
    maker.beside(bare, f"{secret}\n")
    maker.beside(assigned, f"{name}={shlex.quote(secret)}\n")
    line = maker.choice(
        [
            f"export {name}={shlex.quote(secret)}",
            f'. "$CCTR_TEST_PATH/{assigned}"',
            f'read -r {name} < "$CCTR_TEST_PATH/{bare}"',
            f'{name}=$(cat "$CCTR_TEST_PATH/{bare}")',
        ]
    )
    library = maker.beside(f"{maker.key()}.sh", f"{line}\n")
    return _of_variable(name, [*directives, f"%source {library}"], False)


def from_the_command(maker, secret):
    """The case itself reads the secret, just before it lets it out."""
    name, directives = _variable(maker)
    file = maker.beside(maker.key(), f"{secret}\n")
    read = f'read -r {name} < "$CCTR_TEST_PATH/{file}"; '
    return Planting(f'{read}"${name}"', None, (*directives, f"%secret {name}"))


def _told(maker, text):
    key = maker.key()
    maker.ask(key, Answer(text), [])
    return f"sh app/{key}"


def _of_name(name, directives=(), cases=()):
    return Planting(f"<<{name}>>", f"<<{name}>>", tuple(directives), tuple(cases))


def from_a_capture(maker, secret):
    name = maker.name()
    case = Case(maker.key(), _told(maker, f"key {secret}"), f"key <<{name}: line>>")
    case.directives = maker.anywhere(f"%secret {name}")
    case.where = maker.choice([[], [], [f"* len({name}) == 1"]])
    return _of_name(name, cases=[case])


def from_a_let(maker, secret):
    name, reply = maker.name(), maker.name()
    target, path = maker.choice([(name, name), (f'{name}["a"]', f"{name}.a")])
    command = _told(maker, json.dumps({"key": secret}))
    where = [f"let {target} = {reply}.key", *maker.choice([[], [f"* len({reply}) == 9"]])]
    case = Case(maker.key(), command, f"<<{reply}: json object>>", [f"%secret {name}"], where)
    return _of_name(path, cases=[case])


def from_a_let_directive(maker, secret):
    name = maker.name()
    return _of_name(name, [f"%let {name} = {json.dumps(secret)}", f"%secret {name}"])


def from_a_cell(maker, secret):
    name = maker.name()
    table = f"%each\n| user | {name} |\n| ann | {secret} |\n| bob | {secret} |"
    if maker.chance(0.5):
        rows = f"User,{name.title()}\nann,{secret}\nbob,{secret}\n"
        table = f"%each {maker.beside(f'{maker.key()}.csv', rows)}"
    planting = _of_name(name, [f"%secret {maker.choice([name, name.title()])}", table])
    return planting._replace(word=f": <<user>>; {planting.word}")


def from_a_cookie(maker, secret):
    key, name = maker.key(), maker.name()
    maker.ask(key, Answer("{}", headers=(("Set-Cookie", f"sid={secret}; Path=/"),)), [], True)
    where = [f"let {name} = response.cookies.sid.value"] * maker.chance(0.5)
    rule = maker.choice(["* len(response.json) == 9", '* response.headers.x == "a"', "* true"])
    case = Case(key, f"GET <<$API>>/ask/{key}", "200", ["%http"], [*where, rule])
    return _of_name(name, cases=[case]) if where else Planting("", cases=(case,))


def from_a_header(maker, secret):
    header = maker.choice([f"Authorization: Bearer {secret}", f"Cookie: sid={secret}"])
    case = Case(maker.key(), f"GET <<$API>>/mirror/a\n{header}", "200\nwrong", ["%http"])
    if maker.chance(0.5):
        case.command, case.directives = "GET <<$API>>/mirror/a", ["%http", f"%header {header}"]
    return Planting("", cases=(case,))


WAYS_IN = [from_the_caller, from_a_directive, from_an_env_file, from_a_sourced_file]
WAYS_IN += [from_the_command, from_a_capture, from_a_let, from_a_let_directive, from_a_cell]
WAYS_IN += [from_a_cookie, from_a_header]


def _ways_out_of_a_shell(maker, planting):
    """Each is a command, a block, directives and constraints."""
    before, _, word = planting.word.rpartition("; ")
    before += "; " * bool(before)
    say = f"{before}printf '%s\\n' {word}"
    return [
        (say, "wrong", [], []),
        (say, "TODO", [], []),
        (f"{say} >&2; false", "", [], []),
        (f"{say} | base64", "wrong", [], []),
        (say, "<<seen: line>>", [], ['* seen == "wrong"']),
        (say, "<<seen: line>>", [], []),
        (say, "", ["%silent", "%retry 1"], []),
        (say, "wrong", ["%xfail(a known bug)"], []),
        (say, "wrong", ["%pty 200x10"], []),
        (say, "wrong", ["%pty 10x10", "%output screen"], []),
        (say, "wrong", ["%output raw"], []),
        (say, "wrong", ["%output stderr"], []),
        (say, "one\ntwo", ["%unordered"], []),
        (say, "", ["%output stderr"], ['* stdout == "wrong"']),
        (f'{before}printf \'{{"key": "%s"}}\' {word}', '{"key": "a"}', ["%json"], []),
        (f"{before}echo SKIP: {word} >&2; false", "", [], []),
        (f"{before}set -x; : {word}; false", "", [], []),
        (f"{say}; sleep 60", "", ["%timeout 300ms"], []),
        (f"{say} > kept.log; false", "", ["%artifact kept.log"], []),
        (f"{say}; false", "", [f"%service {maker.name()}", "%ready log /never/"], []),
    ]


def _ways_out_of_cctr(maker, planting):
    secret, mirror, mock = planting.reference, "<<$API>>/mirror", maker.name()
    provider = Case(maker.key(), "POST /known -> 200", "", [f"%mock {mock}"])
    return [
        (f"GET {mirror}/{secret}?key={secret}", "200\nwrong", ["%http"], []),
        (f"GET {mirror}/a\nX-Key: {secret}", "201", ["%http"], []),
        (f'POST {mirror}/a\n\n{{"key": "{secret}"}}', "200", ["%http"], ["* response.json == 1"]),
        (f"POST {mirror}/a", "201", ["%http", f"%form key={secret}"], []),
        (f"GET {mirror}/a", "201", ["%http", f"%header X-Key: {secret}"], []),
        (f"GET <<$API>>/moved/{secret}", "201", ["%http", "%follow"], []),
        (f"POST <<{mock}.url>>/other?key={secret}", "200", ["%http"], [], provider),
        (f"POST <<{mock}.url>>/known\n\n{secret}", "201", ["%http"], [], provider),
        ("echo other", secret.replace("<<", "<<="), [], []),
        ("true", "", [f"%skip(for {secret})"], []),
        ("true", "", [f"%timeout {secret}"], []),
        ("true", "", [f"%source {secret}"], []),
        ("true", "", [f"%defer echo {secret}; false"], []),
        ("true", "", [f"%defer DELETE {mirror}/{secret}"], []),
        ("read -rp Key: _", "wrong", ["%pty 200x10", f'%answer "Key:" "{secret}"'], []),
    ]


def leaky(way_in, secret):
    def scene(maker):
        planting = way_in(maker, secret)
        ways_out = _ways_out_of_a_shell(maker, planting) if planting.word else []
        ways_out += _ways_out_of_cctr(maker, planting) if planting.reference else []
        # It may be learned in a setup, and let out in teardown or beside other cases.
        home = maker.choice([None, None, *maker.setups])
        if home:
            home.cases += planting.cases
        cases = [plain(maker)] if home else list(planting.cases)
        for command, block, directives, where, *before in maker.sample(
            ways_out, min(4, len(ways_out))
        ):
            own = [*planting.directives, *directives]
            has_rows = any(directive.startswith("%each") for directive in own)
            if not (has_rows and directives[:1] and directives[0].startswith(_NOT_FOR_ROWS)):
                place = maker.choice([cases, cases, maker.teardown.cases])
                if (
                    place is cases
                    and not (before or "%service" in str(own) or maker.is_one_shell)
                    and maker.chance(0.3)
                ):
                    own.insert(0, "%independent cases")
                place += [*before, Case(maker.key(), command, block, own, where)]
        return cases or [plain(maker)]

    return scene
