"""A cram suite, under cctr and under prysk."""

from contextlib import contextmanager

from workloads import BIN, CCTR, Job, ratio, write

_FILE = r"""Ten commands that each start a program.

  $ mkdir data
  $ seq 1 {count} > data/numbers
  $ wc -l < data/numbers
  \s*{count} (re)
  $ sort -rn data/numbers | head -1
  {count}
  $ grep -c '^1$' data/numbers
  1
  $ git init -q .
  $ git add data
  $ git status --short
  A  data/numbers
  $ tar -cf data.tar data
  $ ls missing
  ls: * (glob)
  \[[12]\] (re)
"""


@contextmanager
def cram_suite(folder):
    paths = [write(folder / f"{n}.t", _FILE.format(count=n + 10)) for n in range(40)]
    jobs = [Job("cctr", [CCTR, *paths]), Job("prysk", [str(BIN / "prysk"), *paths])]
    yield jobs, [ratio("40 cram files of 10 commands / prysk", "cctr", "prysk", 1)]


WORKLOADS = {cram_suite: 7}
