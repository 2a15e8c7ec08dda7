"""Cram files get the verdict that prysk gives them. Its source package is fetched for that."""

import os
import random
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from running import IS_SOAK

import cctr as api

PACKAGES = {"prysk": "0.20.0", "cram": "0.7"}
# Prints the verdict on each file. prysk runs them one by one, and dies of some mistakes in them.
ORACLE = """
import contextlib, io, sys
from prysk.cli import main

for path in sys.argv[1:]:
    said = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)
    try:
        with contextlib.redirect_stdout(said):
            code = main(["--quiet", "--color=never", path])
    except (ValueError, IndexError):
        code = 1
    is_skipped = b"1 skipped" in said.buffer.getvalue()
    print("failed" if code else "skipped" if is_skipped else "passed")
"""


@pytest.fixture(scope="module")
def packages(request, tmp_path_factory):
    """The unpacked source packages. The archives stay in pytest's cache."""
    cache = getattr(request.config, "cache", None)
    store = cache.mkdir("source-packages") if cache else tmp_path_factory.mktemp("store")
    folder = tmp_path_factory.mktemp("packages")
    for name, version in PACKAGES.items():
        archive = store / f"{name}-{version}.tar.gz"
        if not archive.exists():
            pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--retries=1"]
            # pip asks each package's build tools for its name. To install those takes a minute.
            pip += ["--no-build-isolation"]
            asked = [f"--no-binary={name}", f"--dest={folder}", f"{name}=={version}"]
            done = subprocess.run([*pip, *asked], capture_output=True, text=True)
            if done.returncode and not os.environ.get("CI"):
                pytest.skip(f"the source package of {name} cannot be fetched")
            assert done.returncode == 0, done.stderr
            draft = store / f"{os.getpid()}.part"
            draft.write_bytes((folder / archive.name).read_bytes())
            draft.replace(archive)
        with tarfile.open(archive) as opened:
            opened.extractall(folder, filter="data")
    return folder


@pytest.fixture
def prysk(packages, project):
    def verdicts(paths):
        source = str(packages / f"prysk-{PACKAGES['prysk']}")
        # The path is not passed on in the environment, where the files' commands would see it.
        script = f"import sys; sys.path.insert(0, {source!r})\n{ORACLE}"
        done = subprocess.run(
            [sys.executable, "-c", script, *paths],
            env=project.environment(), capture_output=True, text=True,
        )  # fmt: skip
        assert done.returncode == 0, done.stderr
        return dict(zip(paths, done.stdout.split(), strict=True))

    return verdicts


def ours(paths):
    return {os.path.abspath(found.file): found.status for found in api.run(paths).cases}


@pytest.mark.usefixtures("cctr", "unmeasured")
def test_the_files_of_prysk_and_cram(packages, prysk):
    paths = sorted(str(path) for path in packages.rglob("*.t") if b"  $ " in path.read_bytes())
    # prysk comes second, since it leaves files beside those that fail.
    found, verdicts = ours(paths), prysk(paths)
    assert found == verdicts
    assert set(verdicts.values()) == {"passed", "failed", "skipped"}


ODD_FILES = [
    b"  $ echo a\n  a",
    b"  $ echo a\n  a\n\n  stray\n",
    b"  stray\n  $ true\n",
    b"  > echo a\n  $ true\n",
    b"  > A=1\n  $ echo $A\n  1\n",
    b"  $ echo a; echo b\n  a\nprose\n  b\n",
    b"  $ echo a; echo; echo b\n  a\n\n  b\n",
    b"  $ echo a\n  a\n  > true\n",
    b"  $ echo '> a'\n  > a\n",
    b"  $ echo '$ true'\n  $ true\n",
    b"  $ true\n $ false\n$ false\n\t$ false\n",
    b"  $ true\n   $ true\n",
    b"  $ true\n  $\n",
    b"  $ \n",
    b"  $ cat <<EOF\n  > a\n  >\n  > EOF\n  a\n",
    b"  $ cat <<EOF\n  > a\n  $ true\n",
    b"  $ exit 1\n",
    b"  $ exit 1\n  [1]\n",
    b"  $ echo a; exit\n  a\n",
    b"  $ echo a; exit\n  a (no-eol)\n",
    b"  $ exit\n  $ true\n",
    b"  $ exit\n  $ true\n  $ true\n",
    b"  $ echo wrong\n  $ exit 80\n",
    b"  $ (exit 80)\n  [80]\n",
    b"  $ set -e\n  $ false\n  [1]\n",
    b"  $ kill -9 $$\n",
    b"  $ trap 'echo bye' EXIT\n  bye\n",
    b"  $ trap 'echo bye' EXIT\n  bye (no-eol)\n",
    b"  $ trap 'exit 80' EXIT\n",
    b"  $ exec >/dev/null\n  $ echo a\n",
    b"  $ exec >/dev/null\n  $ echo a\n  $ echo b\n",
    b"  $ for n in 1 2; do\n  $ true\n  $ done\n",
    b"  $ if false; then\n  $ echo a\n  $ fi\n  $ true\n",
    b"  $ true &&\n  $ true\n",
    b"  $ echo a \\\n  $ true\n",
    b"  $ false\n  [1]\n  $ echo $?\n  0\n",
    b"  $ true\n  [0]\n",
    b"  $ false\n  * (glob)\n",
    b"  $ read line\n  $ true\n",
    b"  $ cat\n  $ true\n",
    b"  $ cat >/dev/null\n" + b"  $ : 345678901234567890123456789012345678901234567890\n" * 1500,
    b"  $ nothing-such\n  /bin/sh: *2: nothing-such: *not found (glob)\n  [127]\n",
    b"  $ (sleep 0.3; echo late) &\n",
    b"  $ yes | head -1\n  y\n",
    b"  $ ls -A; basename $PWD | grep -cx $TESTFILE; echo $0 $TEMP\n  1\n  /bin/sh $TMPDIR\n",
    b"  $ echo a\r\n  a\r\n",
    b"  $ true\r\n",
    b"\xef\xbb\xbf  $ false\n  $ true\n",
    b"caf\xe9\n  $ echo caf\xe9\n  caf\xe9\n",
    b"  $ printf 'a\\0b\\n'\n  a\0b\n",
    b"  $ echo ab\n  a|x (re)\n",
    b"  $ echo b\n  a|b (re)\n",
    b"  $ echo A\n  (?i)a (re)\n",
    b"  $ echo 1\n  [[:digit:]] (re)\n",
    b"  $ echo 'd]'\n  [[:digit:]] (re)\n",
    b"  $ echo b\n  a{s} (re)\n",
    b"  $ echo aa\n  a{,2} (re)\n",
    b"  $ echo a\n  \\pL (re)\n",
    b"  $ echo \xc3\xa9\n  ? (glob)\n",
    b"  $ echo \xc3\xa9\n  ?? (glob)\n",
    b"  $ echo '\\'\n  \\ (glob)\n",
    b"  $ echo '( (re)'\n  ( (re)\n",
    b"  $ echo a\n  \\x (esc)\n",
    b"  $ printf '%s\\n' '\\q'\n  \\q (esc)\n",
    b"  $ echo '<<a>> {{ b }} %skip'\n  <<a>> {{ b }} %skip\n",
    b"  $ echo a\n  <<a>>\n",
    b"===\nTitle\n===\n\n  $ true\n",
]
PIECES = [
    *(b"a", b"12", b" ", b"\n", b"\n", b"\n", b"\t", b"\r", b"\r\n", b"\\", b"*", b"?", b"[1]"),
    *(b"\xff", b"\xe2\x98", "é☺\u00a0\u2028".encode(), b"\0", b"\x1b[0m", b"\x0c", b"<<x>>"),
    *(b"$ ", b"> ", b" (re)", b" (glob)", b" (esc)", b" (no-eol)"),
]
SLIPS = [
    lambda line: [],
    lambda line: [line, line],
    lambda line: [line, b""],
    lambda line: [b"prose", line],
    lambda line: [line + b" "],
    lambda line: [line[1:]],
    lambda line: [b" " + line],
    lambda line: [line[:-1]],
    lambda line: [line + b" (re)"],
    lambda line: [line + b" (esc)"],
    lambda line: [line + b" (glob)"],
    lambda line: [line[:3] + b"* (glob)"],
    lambda line: [line[:-1] + b"? (glob)"],
    lambda line: [line[:3] + b".* (re)"],
    lambda line: [line.removesuffix(b" (esc)")],
    lambda line: [line.replace(b"\\t", b"\t").replace(b"\\xff", b"\xff").removesuffix(b" (esc)")],
]


def generated(dice):
    """A file whose commands print odd bytes, and that expects nothing yet."""
    lines = []
    for _ in range(dice.randint(1, 4)):
        output = b"".join(dice.choices(PIECES, k=dice.randint(0, 6)))
        octal = "".join(f"\\{byte:03o}" for byte in output)
        lines += [f"  $ printf '{octal}'{dice.choice(['', '', ' >&2'])}"]
        lines += dice.choice([[], [], ["  > (exit 3)"], ["  > echo $TMPDIR"], ["", "Prose.", ""]])
    return "\n".join([*lines, ""]).encode()


def with_a_slip(content, dice):
    lines = content.split(b"\n")
    output = [n for n, line in enumerate(lines) if line[:2] == b"  " and line[2:3] not in b"$>"]
    place = dice.choice(output or [len(lines) - 1])
    lines[place : place + 1] = dice.choice(SLIPS)(lines[place])
    return b"\n".join(lines)


def written(project, folder, contents):
    return [str(project.write(f"{folder}/{n}.t", content)) for n, content in enumerate(contents)]


def differences(paths, verdicts):
    found = ours(paths)
    return [(Path(p).read_bytes()[:300], found[p]) for p in paths if found[p] != verdicts[p]]


@pytest.mark.usefixtures("cctr")
def test_odd_files(project, prysk):
    paths = written(project, "odd", ODD_FILES)
    assert differences(paths, prysk(paths)) == []


def test_generated_files_with_right_and_wrong_output(project, cctr, prysk):
    dice = random.Random(1)
    right = written(project, "right", (generated(dice) for _ in range(500 if IS_SOAK else 30)))
    outcome = cctr(*right, "-u")
    assert "not updated" not in outcome.out
    contents = [Path(path).read_bytes() for path in right]
    wrong = written(project, "wrong", (with_a_slip(content, dice) for content in contents * 2))
    verdicts = prysk(right + wrong)
    assert differences(right + wrong, verdicts) == []
    assert {verdicts[path] for path in right} == {"passed"}
    assert {verdicts[path] for path in wrong} == {"passed", "failed"}
