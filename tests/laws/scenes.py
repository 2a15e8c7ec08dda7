"""Runs of cases that belong together. Each is green if the program is right, and red if not."""

import json

from laws.checks import check, plain
from laws.corpus import Answer, Case


def read_back(maker):
    """What was made comes back under its own id."""
    name, key = maker.name(), maker.key()
    maker.ask(f"{key}-id7", Answer("found id7"), [Answer("found id8")])
    return [
        Case(maker.key(), "echo made id7", f"made <<{name}: word>>"),
        Case(key, f"sh app/{key}-<<{name}>>", f"found <<={name}>>"),
    ]


def gone(maker):
    """A thing that was deleted is not found, as is any thing that never was."""
    name, key = maker.name(), maker.key()
    made = Case(maker.key(), f"echo made {key}", f"made <<{name}: word>>")
    target, table = f"<<{name}>>", []
    if maker.chance(0.4):
        column = maker.name()
        target, table = f"<<{column}>>", [f"%each\n| {column} |\n| <<{name}>> |"]
    if maker.chance(0.5):
        maker.ask(key, Answer(status=404), [Answer("still here")], by_request=True)
        directives, command = maker.request("GET", f"/ask/{target}")
        return [made, Case(key, command, "404", directives + table)]
    maker.ask(key, Answer(status=1), [Answer("still here")])
    return [made, Case(key, f'sh "app/{target}" 2> /dev/null || echo none', "none", table)]


def callers(maker):
    """Each token opens the door by itself."""
    key, column = maker.key(), maker.name()
    for token in ("owner", "viewer"):
        maker.ask(f"{key}-{token}", Answer(), [Answer(status=401)], by_request=True)
    directives, command = maker.request("GET", f"/private/{key}")
    table = f"%each\n| {column} |\n| owner |\n| viewer |"
    return [Case(key, f"{command}\nX-Caller: <<{column}>>", "200", [*directives, table])]


def by_row(maker):
    """Each row leaves a value, and a later case judges them."""
    key, column, found, kept = maker.key(), maker.name(), maker.name(), maker.name()
    for row in ("admin", "guest"):
        maker.ask(f"{key}-{row}", Answer(f"key-{row}"), [Answer("key-other")])
    table, where = f"%each\n| {column} |\n| admin |\n| guest |", f"let {kept}[{column}] = {found}"
    return [
        Case(key, f"sh app/{key}-<<{column}>>", f"<<{found}: word>>", [table], [where]),
        Case(maker.key(), f"echo <<{kept}.admin>> <<{kept}.guest>>", "key-admin key-guest"),
    ]


def late(maker):
    """The answer comes at the second attempt."""
    case = plain(maker)
    case.command = f"if [ -e {case.name} ]; then {case.command}; else touch {case.name}; fi"
    third_time = f"echo >> {case.name}; test $(wc -l < {case.name}) -gt 2"
    case.directives = ["%wait 1m every 1ms", f"%abort if: {third_time}"]
    return [case]


def known_bug(maker):
    """The program gives one wrong answer that is known, and must not lose its script."""
    key = maker.key()
    maker.ask(key, Answer("wrong"), [Answer(status=127)])
    return [Case(key, f"sh app/{key}", "right", ["%xfail(a known bug)"])]


def passed_over(maker):
    """A case that does not run is beside one that does."""
    skipped = maker.choice(
        [
            Case(maker.key(), "false", directives=["%skip(not yet)"]),
            Case(maker.key(), "false", directives=["%skip(not here) if: true"]),
            Case(maker.key(), "false", directives=["%platform windows"]),
            Case(maker.key(), "sh -c 'echo \"SKIP: no cloud\" >&2; exit 1'"),
        ]
    )
    return [skipped, plain(maker)]


def conditional(maker):
    """A case is skipped unless an earlier one found the feature."""
    name, case = maker.name(), plain(maker)
    case.directives = [f'%skip(it is off) if: test "<<{name}>>" != on']
    return [Case(maker.key(), "echo on", f"<<{name}: word>>"), case]


def service(maker):
    name, port, key = maker.name(), maker.name(), maker.key()
    maker.ask(key, Answer("listening"), [Answer("no licence", status=1)])
    ready = maker.choice(["log /listening/", f"if: grep -q listening <<{name}.log>>"])
    start = Case(key, f"sh app/{key} <<{port}>>\nexec sleep 600")
    start.directives = [f"%service {name}", f"%port {port}", f"%ready {ready}"]
    cases = [start, Case(maker.key(), f"kill -0 <<{name}.pid>>")]
    for action in maker.sample(["restart", "stop"], maker.randint(0, 1)):
        cases.append(plain(maker))
        cases[-1].directives = [f"%{action} {name}"]
    return cases


def debt(maker):
    """The program must be able to delete what it made."""
    name, key = maker.name(), maker.key()
    by_request = maker.chance(0.4)
    maker.ask(key, Answer(), [Answer(status=500 if by_request else 1)], by_request)
    pay = f"DELETE <<$API>>/ask/<<{name}>>" if by_request else f"sh app/<<{name}>>"
    return [Case(key, f"echo made {key}", f"made <<{name}: word>>", [f"%defer {pay}"])]


def torn_down(maker):
    name, key = maker.name(), maker.key()
    maker.ask(key, Answer("deleted"), [Answer("in use")])
    maker.teardown.top = ["%explicit"]
    maker.teardown.cases.append(Case(maker.key(), f"sh app/<<{name}>>", "deleted"))
    return [Case(key, f"echo made {key}", f"made <<{name}: word>>")]


def stream(maker):
    key, events = maker.key(), (("Content-Type", "text/event-stream"),)
    right = Answer('data: {"step": 1}\n\nevent: done\ndata: {"step": 2}\n\n', headers=events)
    wrongs = [right._replace(out=right.out.replace(*pair)) for pair in [("done", "x"), ("2", "3")]]
    maker.ask(key, right, wrongs, by_request=True)
    directives, command = maker.request("GET", f"/ask/{key}")
    where = ["* response.events[-1].json.step == 2"]
    return [Case(key, command, "200", [*directives, "%until /event: done/"], where)]


def _description(maker):
    shape = {"type": "object", "required": ["total"], "properties": {"total": {"type": "integer"}}}
    content = {"application/json": {"schema": shape}}
    if maker.chance(0.5):
        part = maker.beside(f"{maker.key()}.json", json.dumps(shape, indent=1))
        content = {"application/json": {"schema": {"$ref": part}}}
    parameter = {"name": "key", "in": "path", "required": True, "schema": {"type": "string"}}
    operation = {"responses": {"200": {"description": "found", "content": content}}}
    paths = {"/ask/{key}": {"parameters": [parameter], "get": operation}}
    whole = {"openapi": "3.0.3", "info": {"title": "t", "version": "1"}, "paths": paths}
    return f"%openapi {maker.beside(f'{maker.key()}.json', json.dumps(whole, indent=1))}"


def described(maker):
    """Only the description says what the body must be."""
    key = maker.key()
    maker.ask(key, Answer('{"total": 1}'), [Answer('{"total": "1"}'), Answer("{}")], True)
    directives, command = maker.request("GET", f"/ask/{key}")
    return [Case(key, command, "200", [*directives, _description(maker)])]


def mocked(maker):
    """The program must call its provider once, at the right path."""
    name, key = maker.name(), maker.key()
    maker.ask(key, Answer("ask/order"), [Answer("other/order"), Answer("ask/refund")])
    provider = Case(maker.key(), 'GET /ask/<<wanted>> -> 200\n{"total": 1}', "", [f"%mock {name}"])
    provider.directives += [_description(maker)] * maker.chance(0.3)
    call = f"curl -s --noproxy '*' -o /dev/null <<{name}.url>>/\"$(sh app/{key})\""
    where = [f"* len({name}.requests) == 1", f'* {name}.requests[0].path == "/ask/order"']
    return [provider, Case(key, call, where=where)]


def in_one_shell(maker):
    """The shell is told which program to test, and keeps that past a refusal."""
    case, variable = plain(maker), f"program_{maker.key()}"
    case.command = f'sh "${{{variable}:-app/stand-in}}"'
    maker.fixture("app/stand-in", "echo fine\n")
    refused = Case(maker.key(), "false", directives=["%exit 1"])
    return [Case(maker.key(), f"{variable}=app/{case.name}"), refused, case]


# The tests after these use nothing of theirs, so their last case may be an independent one.
SELF_CONTAINED = [check] * 12 + [read_back, gone, gone, callers, late, known_bug, passed_over]
SELF_CONTAINED += [conditional, debt, torn_down, stream, described]
ALL = [*SELF_CONTAINED, by_row, service, mocked]
