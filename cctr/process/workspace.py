"""A suite's private directory, and the copy of its fixture.

In the copy, a link to something inside the fixture stays a link, a link to something outside
becomes that content, and a dangling link still dangles. So no case can change the original.
"""

import os
import shutil
import stat
import subprocess
import tempfile
from contextlib import suppress
from itertools import count

_PIECE = 1 << 20
_PARTS = count(1)


def scratch_name() -> str:
    return os.path.join(os.path.realpath(tempfile.gettempdir()), f"cctr-{os.urandom(6).hex()}")


def work_directory(scratch: str) -> str:
    return f"{scratch}/work"


def create(scratch: str, fixture: str | None) -> None:
    os.mkdir(scratch, 0o700)
    work = work_directory(scratch)
    if fixture is None:
        os.mkdir(work)
    else:
        _Copy(scratch).root(os.path.realpath(fixture), work)
        os.chmod(work, os.stat(work).st_mode | stat.S_IRWXU)


def part_of(scratch: str) -> str:
    """A name for the private directory of an independent file or case."""
    return f"{scratch}/part-{next(_PARTS)}"


def copy_part(original: str, part: str) -> None:
    """Copy the work directory, and the home directory of `%isolate`, as they are now."""
    with suppress(FileExistsError):
        os.mkdir(part, 0o700)
    for name in ("work", "home"):
        if name == "work" or os.path.isdir(f"{original}/{name}"):
            _LiveCopy(part).root(f"{original}/{name}", f"{part}/{name}")


def remove_part(part: str) -> None:
    """Remove the directory of an independent file or case. What stays goes with the suite's."""
    try:
        os.rmdir(work_directory(part))
        os.rmdir(part)
    except OSError:
        with suppress(RecursionError):
            shutil.rmtree(part, ignore_errors=True)


class SpareParts:
    """Private directories that independent cases have left empty, for the cases after them.

    On some disks, to remove a directory takes longer than to start a shell. A work directory is
    never used again, since a process of its case may still stand in it.
    """

    def __init__(self, scratch: str) -> None:
        self._scratch = scratch
        self._empty: list[str] = []
        self._is_closed = False

    def take(self) -> str:
        """The path for a case's private directory, which is empty or does not exist yet."""
        with suppress(IndexError):
            return self._empty.pop()
        return part_of(self._scratch)

    def give_back(self, part: str) -> None:
        with suppress(OSError):
            os.rmdir(work_directory(part))
            # Under a new name, nothing that the case left running can find it.
            os.rename(part, spare := part_of(self._scratch))
            part = spare
            is_as_made = os.lstat(part).st_mode == stat.S_IFDIR | 0o700 and not os.listdir(part)
            if is_as_made and not self._is_closed:
                self._empty.append(part)
                return
        remove_part(part)

    def close(self) -> None:
        self._is_closed = True
        while self._empty:
            remove_part(self._empty.pop())


def restore(scratch: str) -> None:
    """Make sure that a command can start, whatever an earlier one did to the directory."""
    for path in (scratch, work_directory(scratch)):
        with suppress(OSError):
            os.makedirs(path, 0o700, exist_ok=True)
            os.chmod(path, os.stat(path).st_mode | stat.S_IRWXU)


def remove(path: str) -> bool:
    """Remove a directory, even a read-only or very deep one, and say whether it is gone."""
    with suppress(OSError):
        os.rmdir(work_directory(path))
        os.rmdir(path)
    if not _is_gone_after_rm(path):
        _unlock(path)
    return _is_gone_after_rm(path)


def _is_gone_after_rm(path: str) -> bool:
    """Remove a tree with `rm`. `shutil.rmtree` is slower, and runs out of stack in a deep one."""
    if os.path.lexists(path):
        search = {"PATH": os.pathsep.join([os.defpath, *os.get_exec_path()])}
        with suppress(OSError):
            subprocess.run(
                ["rm", "-rf", "--", path],
                env=search,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
    return not os.path.lexists(path)


def _unlock(path: str) -> None:
    pending = [path]
    while pending:
        with suppress(OSError):
            os.chmod(directory := pending.pop(), stat.S_IRWXU)
            pending += (e.path for e in os.scandir(directory) if e.is_dir(follow_symlinks=False))


def _within(path: str, root: str) -> bool:
    return path == root or path.startswith(root.rstrip("/") + "/")


class _Copy:
    """The copying of a fixture. No link in the copy leads back, so the original is safe."""

    def __init__(self, scratch: str) -> None:
        self.scratch = scratch
        # The trees that are being copied, the fixture first, with the places of their copies.
        self.roots: dict[str, str] = {}

    def root(self, source: str, target: str) -> None:
        self.roots[source] = target
        self.directory(source, target)
        del self.roots[source]

    def directory(self, source: str, target: str) -> None:
        os.mkdir(target, 0o700)
        for entry in list(os.scandir(source)):
            self.entry(entry, f"{target}/{entry.name}")
        os.chmod(target, stat.S_IMODE(os.stat(source).st_mode))

    def entry(self, entry: os.DirEntry[str], copy: str) -> None:
        if entry.is_symlink():
            self.link(entry.path, copy)
        elif entry.is_file():
            _copy_file(entry.path, copy)
        elif entry.is_dir() and entry.path != self.scratch:
            self.directory(entry.path, copy)
        elif stat.S_ISFIFO(entry.stat().st_mode):
            os.mkfifo(copy, stat.S_IMODE(entry.stat().st_mode))

    def root_of(self, path: str) -> str | None:
        return next((root for root in self.roots if _within(path, root)), None)

    def link(self, source: str, target: str) -> None:
        text, real = os.readlink(source), os.path.realpath(source)
        # A link to a link of the fixture stays one, wherever the second leads.
        folder, name = os.path.split(os.path.join(os.path.dirname(source), text))
        step = os.path.normpath(os.path.join(os.path.realpath(folder), name))
        if self.root_of(step) and not self.root_of(real):
            real = step
        if root := self.root_of(real):
            copy = self.roots[root] + real.removeprefix(root)
            as_written = os.path.normpath(os.path.join(os.path.dirname(target), text))
            stays_inside = _within(source, root) and _within(as_written, self.roots[root])
            os.symlink(
                text if stays_inside else os.path.relpath(copy, os.path.dirname(target)), target
            )
        elif os.path.isdir(real):
            self.root(real, target)
        elif os.path.isfile(real):
            _copy_file(real, target)
        else:
            os.symlink(text, target)


class _LiveCopy(_Copy):
    """The copying of a directory in use. Its links and sockets still lead to the same things."""

    def __init__(self, scratch: str) -> None:
        super().__init__(scratch)
        # The first copy of each file that has several names.
        self._copies: dict[tuple[int, int], str] = {}

    def entry(self, entry: os.DirEntry[str], copy: str) -> None:
        # A service may remove its files meanwhile.
        with suppress(FileNotFoundError):
            about = entry.stat(follow_symlinks=False)
            if stat.S_ISSOCK(about.st_mode):
                os.symlink(entry.path, copy)
            elif first := self._copies.get((about.st_dev, about.st_ino)):
                os.link(first, copy)
            else:
                super().entry(entry, copy)
                if stat.S_ISREG(about.st_mode) and about.st_nlink > 1:
                    self._copies[about.st_dev, about.st_ino] = copy

    def link(self, source: str, target: str) -> None:
        text = os.readlink(source)
        goal = os.path.normpath(os.path.join(os.path.dirname(source), text))
        if root := self.root_of(goal):
            goal = self.roots[root] + goal.removeprefix(root) if os.path.isabs(text) else text
        os.symlink(goal, target)


def _copy_file(source: str, target: str) -> None:
    """Copy a file with its mode and times. `shutil.copy2` is three times slower if it is small."""
    reader = os.open(source, os.O_RDONLY)
    try:
        about = os.fstat(reader)
        writer = os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        try:
            left = about.st_size
            while left > 0 and (piece := os.read(reader, min(left, _PIECE))):
                left -= len(piece)
                while piece:
                    piece = piece[os.write(writer, piece) :]
            os.fchmod(writer, stat.S_IMODE(about.st_mode))
            os.utime(writer, ns=(about.st_atime_ns, about.st_mtime_ns))
        finally:
            os.close(writer)
    finally:
        os.close(reader)
