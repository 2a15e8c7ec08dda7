"""The copy of a fixture, and the removal of a work directory."""

import os
import shutil
import subprocess

from harness import CCTR, case
from running import assert_passes


def test_links_inside_stay_links_and_links_outside_become_content(project):
    fixture = project.write("real/sub/file", "inside\n").parent.parent
    project.write("outside/file", "outside\n")
    (project / "outside/back").symlink_to(fixture / "sub/file")
    (project / "outside/loop").symlink_to(".")
    links = {
        "relative": "sub/file",
        "absolute": fixture / "sub/file",
        "roundabout": "../real/sub/file",
        "sub/up": "..",
        "dangling": "nowhere",
        "itself": "itself",
        "out": "../outside/file",
        "tree": project / "outside",
        "second": "out",
    }
    for name, target in links.items():
        (fixture / name).symlink_to(target)
    (project / "s").mkdir()
    (project / "s/fixture").symlink_to("../real")
    outcome = project.corpus(
        case("readlink relative absolute roundabout", "sub/file\nsub/file\nsub/file")
        + case("readlink sub/up dangling itself second", "..\nnowhere\nitself\nout")
        + case("test ! -L out; test ! -L tree; cat out tree/loop/file", "outside\noutside")
        + case("for f in absolute roundabout second tree/file tree/back; do echo x > $f; done")
    )
    assert_passes(outcome, 4)
    assert (fixture / "sub/file").read_text() == "inside\n"
    assert (project / "outside/file").read_text() == "outside\n"


def test_modes_sizes_and_special_files_are_copied(project):
    modes = {"tool": 0o751, "frozen/key": 0o400, "frozen": 0o500, "empty": 0o644}
    project.write("s/fixture/tool", "#!/bin/sh\necho ran\n")
    project.write("s/fixture/frozen/key", os.urandom(3 << 20))
    project.write("s/fixture/empty", "")
    project.write("s/fixture/not-a-test.txt", case("false"))
    os.mkfifo(project / "s/fixture/pipe")
    for name, mode in modes.items():
        (project / "s/fixture" / name).chmod(mode)
    listing = "dr-x------\n-r--------\n-rwxr-x--x"
    outcome = project.corpus(
        case("ls -ld frozen frozen/key tool | cut -c1-10", listing)
        + case('./tool; test -p pipe; cmp frozen/key "$CCTR_TEST_PATH/fixture/frozen/key"', "ran")
        + case("wc -c < empty", "<<n>>", where=["n == 0"]),
        "--strict",
    )
    assert_passes(outcome, 3)


def test_read_only_and_very_deep_contents_are_removed(project):
    project.write("precious/file", "")
    (project / "precious").chmod(0o555)
    deep = "/".join("d" * 1100)
    project.write(
        "s/t.txt",
        case('mkdir -p a/b; touch a/b/c; ln -s "$HERE/precious" a/link; chmod 0 a/b; chmod 500 a')
        + case(f"mkdir -p {deep}; chmod 500 ."),
    )
    # Modes mean nothing to root, unless it gives up the right to override them.
    without_rights = ["setpriv", "--bounding-set", "-dac_override,-dac_read_search"]
    prefix = without_rights if os.geteuid() == 0 and shutil.which("setpriv") else []
    run = subprocess.run(
        [*prefix, *CCTR, "s", "--strict"],
        cwd=project.root,
        env=project.environment(),
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert not list(project.tmp.iterdir())
    assert (project / "precious/file").exists()
    assert (project / "precious").stat().st_mode & 0o777 == 0o555


def test_a_directory_that_a_background_child_brings_back_is_removed_too(project):
    child = "trap 'mkdir -p \"$CCTR_WORK_DIR\"; exit' TERM; touch up; sleep 600 & wait"
    command = f"({child}) >/dev/null 2>&1 &\nuntil test -e up; do sleep 0.01; done"
    assert_passes(project.corpus(case(command)), 1)
    assert not list(project.tmp.iterdir())
