"""One check of the program: any driver, with any shape, and its expected value from any source."""

from laws import shapes
from laws.corpus import Answer, Case
from laws.shapes import Value


def check(maker):
    """The cases that give the value, if any, and the one that asks."""
    source = maker.choice([_literal, _literal, _captured, _let, _variable, _rows, _grid, _items])
    before, directives, value, numbers, suffix = source(maker)
    driver, kinds = maker.choice(
        [(_shell, shapes.OF_SHELLS)] * 3
        + [(_request, shapes.OF_REQUESTS)] * 2
        + [(_terminal, shapes.OF_TERMINALS)]
    )
    shape, key = maker.choice(kinds)(maker, value), maker.key()
    case = Case(key, "", shape.block, [*shape.directives, *directives], [*shape.where])
    driver(maker, case, key + suffix)
    for row, number in numbers.items():
        right = shape.answer(number)
        wrongs = [shape.answer(number + 1), *(spoil(right) for spoil in shape.spoilers)]
        if driver is _request:
            wrongs.append(right._replace(status=500))
        elif not right.status:
            wrongs.append(right._replace(status=1))
        maker.ask(key + row, right, wrongs, by_request=driver is _request)
    case.name += maker.choice(["", suffix]) * (source is not _items)
    return [*before, case]


def _named(name):
    return Value(f"<<={name}>>", name, f"<<{name}>>")


def _literal(maker):
    number = maker.number()
    return [], [], Value(*[str(number)] * 3), {"": number}, ""


def _captured(maker):
    name, number = maker.name(), maker.number()
    giver = Case(maker.key(), f"echo {number}", f"<<{name}: int>>")
    if maker.chance(0.3):
        other = maker.name()
        giver.block, giver.where = f"<<{other}: int>>", [f"let {name} = {other}"]
    home = maker.choice([None, None, *maker.setups])
    if home:
        home.cases.append(giver)
    return [giver] * (not home), [], _named(name), {"": number}, ""


def _let(maker):
    name, number = maker.name(), maker.number()
    return [], maker.anywhere(f"%let {name} = {number - 1} + 1"), _named(name), {"": number}, ""


def _variable(maker):
    name, number = maker.name().upper(), maker.number()
    directive = f"%env {name}={number}"
    if maker.chance(0.4):
        directive = f"%env-file {maker.beside(f'{maker.key()}.env', f'{name}={number}')}"
    value = Value(f"<<=${name}>>", f'json(env("{name}"))', str(number))
    return [], [directive], value, {"": number}, ""


def _rows(maker):
    label, column = maker.name(), maker.name()
    numbers = {row: maker.number() for row in ("free", "team", "corp")[: maker.randint(1, 3)]}
    table = _table(maker, [[label, column], *([row, n] for row, n in numbers.items())])
    value = Value(f"<<{column}>>", column, f"<<{column}>>")
    return [], table, value, {f"-{row}": n for row, n in numbers.items()}, f"-<<{label}>>"


def _items(maker):
    name = maker.name()
    numbers = {f"-{key}": maker.number() for key in ("free", "team", "corp")[: maker.randint(1, 3)]}
    items = ", ".join(f'{{"key": "{key[1:]}", "n": {n}}}' for key, n in numbers.items())
    value = Value(f"<<{name}.n>>", f"{name}.n", f"<<{name}.n>>")
    return [], [f"%for {name} in [{items}]"], value, numbers, f"-<<{name}.key>>"


def _grid(maker):
    label, cell, heading = maker.name(), maker.name(), maker.name()
    rows, columns = ("free", "team"), ("admin", "guest")
    numbers = {f"-{row}-{column}": maker.number() for row in rows for column in columns}
    cells = [[row, *(numbers[f"-{row}-{column}"] for column in columns)] for row in rows]
    table = _table(maker, [[label, *columns], *cells])
    table.append(f"%grid {cell} by {heading}: admin, guest")
    value = Value(f"<<{cell}>>", cell, f"<<{cell}>>")
    return [], table, value, numbers, f"-<<{label}>>-<<{heading}>>"


def _table(maker, rows):
    if maker.chance(0.6):
        return ["\n".join(["%each", *(f"| {' | '.join(map(str, row))} |" for row in rows)])]
    between = maker.choice([",", ";"])
    text = "".join(between.join(map(str, row)) + "\n" for row in rows)
    return [f"%each {maker.beside(f'{maker.key()}.csv', text)}"]


def _shell(maker, case, question):
    case.command = maker.choice(["sh app/%s", 'sh "app/%s"', "true\nsh app/%s"]) % question
    if maker.chance(0.25):
        function = f"ask_{maker.key()}"
        library = maker.beside(f"{function}.sh", f'{function}() {{ sh "app/$1"; }}\n')
        case.directives.insert(0, f"%source {maker.choice(['', '<<$CCTR_TEST_PATH>>/'])}{library}")
        case.command = f"{function} {question}"
    elif maker.chance(0.2) and not maker.is_one_shell:
        case.directives.insert(0, "%shell sh")


def _terminal(maker, case, question):
    case.command = f"sh app/{question}"
    case.directives.insert(0, maker.choice(["%pty", "%pty 100x30"]))
    if maker.chance(0.4) and not {"%json", "%json subset", "%silent"} & set(case.directives):
        case.command = f"stty -echo; echo Ready; read -r _; {case.command}"
        case.directives.insert(1, maker.choice(['%answer "Ready" "yes"', '%press "Ready" enter']))
        case.block = f"Ready\n{case.block}"


def _request(maker, case, question):
    method, route = "GET", "ask"
    extra = maker.choice(["", "", "header", "form", "body", "follow", "cookies", "cert", "auth"])
    if extra == "header":
        case.directives[:0] = maker.anywhere(f"%header X-{maker.key()}: blue")
    elif extra == "form":
        method, case.directives[:0] = "POST", ["%form plan=pro", "%form asset=@upload.bin"]
    elif extra == "body":
        method, case.directives[:0] = "PUT", ["%body upload.bin"]
    elif extra == "follow":
        route, case.directives[:0] = "moved", ["%follow"]
    elif extra == "cookies":
        case.directives.insert(0, "%cookies off")
    elif extra == "auth":
        case.directives.insert(0, f"%auth {maker.choice(['basic', 'digest'])} ada open-sesame")
    elif extra == "cert":
        case.directives.insert(0, "%cert <<$CERTIFICATE>> <<$CERTIFICATE>>")
    case.directives[:0], case.command = maker.request(method, f"/{route}/{question}")
    case.block = f"200\n{case.block}".strip()


def plain(maker, right="fine", wrongs=("broken",)):
    """The simplest check, for scenes that are about something else."""
    key = maker.key()
    maker.ask(key, Answer(right), [Answer(wrong) for wrong in wrongs])
    return Case(key, f"sh app/{key}", right)
