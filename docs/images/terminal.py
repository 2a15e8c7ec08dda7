"""Draw terminal.svg from a real run against the billing program: python docs/images/terminal.py"""

import os
import sys
import tempfile
from html import escape
from itertools import groupby
from pathlib import Path

import pexpect
import pyte

HERE = Path(__file__).resolve().parent
COLUMNS, CELL_WIDTH, CELL_HEIGHT, MARGIN = 80, 8.4, 18, 18
BACKGROUND = "#14171c"
COLORS = {
    "default": "#d5dae1",
    "red": "#ff7b72",
    "green": "#6fd388",
    "brown": "#e3b341",
    "cyan": "#62c8dd",
}
FILES = {
    "access/_setup.txt": """\
%env PATH=<<$CCTR_WORK_DIR>>/bin:<<$PATH>>
%env BILLING_DB=<<$CCTR_WORK_DIR>>/billing.db

===
acme has a user in each role
===
billing client create acme > /dev/null
billing user add acme bob BASE_USER > /dev/null
billing --json user list acme
---
<<users: json object>>
""",
    "access/roles.txt": """\
===
<<role>> gets exit <<status>> from <<noun>> <<verb>>
%each
| noun    | verb   | what  | ROOT | ADMIN | BASE_USER |
| credits | grant  | 50    | 0    | 3     | 3         |
| plan    | set    | free  | 0    | 0     | 3         |
| token   | create | admin | 0    | 0     | 3         |
%grid status by role: ROOT, ADMIN, BASE_USER
%exit <<status>>
===
billing --as <<users[role][0]>> <<noun>> <<verb>> acme <<what>>
---
""",
    "pricing/plans.txt": """\
%env PATH=<<$CCTR_WORK_DIR>>/bin:<<$PATH>>

===
the price list
===
billing plan list
---
free: $0.00 a seat, 100 credits a month
pro: $18.99 a seat, 1000 credits a month
enterprise: $49.00 a seat, <<credits: number>> credits a month

===
ten seats get a fifth off
===
billing plan quote pro 10 monthly
---
subtotal $<<subtotal>>
discount $<<discount>>
total $<<total>>
---
where
* discount == subtotal * 0.20
""",
}


def screen_after_a_run() -> pyte.Screen:
    screen = pyte.Screen(COLUMNS, 100)
    with tempfile.TemporaryDirectory() as folder:
        for name, text in FILES.items():
            path = Path(folder, "corpus", name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        for suite in Path(folder, "corpus").iterdir():
            (suite / "fixture").symlink_to(HERE.parents[1] / "fixture")
        environment = {"PATH": os.environ["PATH"], "TERM": "xterm", "XDG_CACHE_HOME": folder}
        run: pexpect.spawn[bytes] = pexpect.spawn(
            sys.executable,
            ["-m", "cctr", "corpus"],
            cwd=folder,
            env=environment,
            dimensions=(screen.lines, COLUMNS),
        )
        # pyte knows no dim text. Italic, which cctr does not use, stands in for it.
        output = run.read().replace(b"\x1b[2m", b"\x1b[3m")
    pyte.ByteStream(screen).feed(b"$ cctr corpus\r\n" + output)
    return screen


def svg(screen: pyte.Screen) -> str:
    rows = screen.cursor.y
    width, height = COLUMNS * CELL_WIDTH + 2 * MARGIN, rows * CELL_HEIGHT + 2 * MARGIN
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:g}" height="{height}"'
        f' viewBox="0 0 {width:g} {height}" font-size="14"'
        ' font-family="Menlo, Consolas, DejaVu Sans Mono, monospace">',
        f'<rect width="100%" height="100%" rx="8" fill="{BACKGROUND}"/>',
    ]
    for row in range(rows):
        top = MARGIN + row * CELL_HEIGHT
        cells = [(MARGIN + n * CELL_WIDTH, screen.buffer[row][n]) for n in range(COLUMNS)]
        for look, group in groupby(cells, lambda item: item[1]._replace(data="")):
            run = list(group)
            color = "#8b949e" if look.italics else COLORS[look.fg]
            if look.reverse:
                parts.append(
                    f'<rect x="{run[0][0]:g}" y="{top}" width="{len(run) * CELL_WIDTH:g}"'
                    f' height="{CELL_HEIGHT}" fill="{color}"/>'
                )
                color = BACKGROUND
            # Each character is placed, so the columns hold in whatever font the reader has.
            if inked := [(x, cell.data) for x, cell in run if cell.data != " "]:
                places = " ".join(f"{x:g}" for x, _ in inked)
                weight = ' font-weight="bold"' if look.bold else ""
                text = escape("".join(character for _, character in inked))
                parts.append(
                    f'<text x="{places}" y="{top + 14}" fill="{color}"{weight}>{text}</text>'
                )
    return "\n".join([*parts, "</svg>\n"])


if __name__ == "__main__":
    (HERE / "terminal.svg").write_text(svg(screen_after_a_run()))
