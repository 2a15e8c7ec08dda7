"""Let cctr's own discovery decide which files hold cases, and pytest's which of them to show.

A Markdown document or a cram file is collected only if it is named, and Python files in a suite's
`fixture/` are not collected.
"""

import os
from collections import Counter
from collections.abc import Generator, Iterator
from fnmatch import fnmatch
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

import pytest

from cctr._pytest_plugin.items import CaseItem, PartRun, warn
from cctr._pytest_plugin.strictness import Strictness
from cctr.engine.options import Options
from cctr.model.plan import File, Role
from cctr.model.source import Severity
from cctr.redact import Redactor
from cctr.report.summary import error_lines
from cctr.runner.embedded import parts_of
from cctr.runner.planning import Planned, found_in
from cctr.sources import is_source

_ROLES = list(Role)


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(Collection(config), "cctr-collection")
    if config.getoption("cctr_strict") and not hasattr(config, "workerinput"):
        config.pluginmanager.register(Strictness(), "cctr-strictness")


class CorpusFile(pytest.File):
    def __init__(self, *, file: File, run: PartRun, secrets: Redactor, **more: Any) -> None:
        super().__init__(**more)
        self._file = file
        self._run = run
        # A run may learn more, but ids must not depend on which tests came first.
        self._infos = [secrets.hide_within(case.info) for case in file.cases]

    def collect(self) -> Iterator[CaseItem]:
        seen: Counter[str] = Counter()
        for case, info in zip(self._file.cases, self._infos, strict=True):
            # A node id must be unique, and `::` separates its parts.
            name = stem = ":".join(filter(None, info.name.split(":"))) or "case"
            while seen[name]:
                seen[stem] += 1
                name = f"{stem} ({seen[stem]})"
            seen[name] = 1
            yield CaseItem.from_parent(self, name=name, case=case, info=info, run=self._run)


class Collection:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._strict: bool = config.getoption("cctr_strict")
        self.workers: int = getattr(config, "workerinput", {}).get("workercount", 1)

    @cached_property
    def _planned(self) -> Planned:
        paths = (argument.partition("::")[0] for argument in self._config.args)
        return found_in(path for path in paths if os.path.isdir(path) or is_source(path))

    @cached_property
    def files(self) -> dict[Path, tuple[File, PartRun]]:
        """A setup or teardown that several parts run has its items in the first."""
        plan, secrets = self._planned
        parts = parts_of(plan, Options(strict=self._strict, redactor=secrets), self.workers)
        return {
            _absolute(file.path): (file, run)
            for run in map(PartRun, reversed(list(parts)))
            for suite in run.part.plan.with_shared().suites
            for file in suite.all_files()
        }

    @cached_property
    def _directories(self) -> set[Path]:
        return {directory for path in self.files for directory in path.parents}

    @cached_property
    def _fixtures(self) -> set[Path]:
        plan = self._planned.plan.with_shared()
        return {_absolute(s.fixture) for s in (*plan.suites, *plan.broken) if s.fixture}

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if not isinstance(collector, pytest.Session):
            return
        errors = []
        plan, secrets = self._planned
        for found in secrets.hide_within(plan.diagnostics):
            if found.severity is Severity.ERROR or (
                self._strict and found.severity is Severity.WARNING
            ):
                errors.append(found)
            else:
                warn(found)
        for path, in_file in groupby(errors, lambda error: error.span.path):
            text = "\n".join(error_lines(list(in_file))).strip()
            report = pytest.CollectReport(path, "failed", text, [])
            self._config.hook.pytest_collectreport(report=report)

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        if collection_path in self._fixtures and collection_path not in self._directories:
            return True
        # Pytest would silently pass over a suite with a name such as `build`.
        if collection_path in self._directories and any(
            fnmatch(collection_path.name, name) for name in self._config.getini("norecursedirs")
        ):
            return collection_path in map(_absolute, self._config.getoption("ignore") or ())
        return None

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collect_file(
        self, file_path: Path, parent: pytest.Collector
    ) -> Generator[None, Any, None]:
        outcome = yield
        if file_path in self.files:
            file, run = self.files[file_path]
            # Outside the root directory, pytest's own ids would drop the suite's directory.
            nodeid = os.path.relpath(file_path, self._config.rootpath)
            node = CorpusFile.from_parent(
                parent,
                path=file_path,
                nodeid=nodeid,
                file=file,
                run=run,
                secrets=self._planned.secrets,
            )
            # Doctest claims text files too.
            outcome.force_result([node])

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        """Each part's items stand together, from setup to teardown."""
        firsts: dict[PartRun, int] = {}
        places: dict[pytest.Item, tuple[int, int]] = {}
        for index, item in enumerate(items):
            places[item] = index, 0
            if isinstance(item, CaseItem):
                places[item] = firsts.setdefault(item.run, index), _ROLES.index(item.info.role)
        items.sort(key=places.__getitem__)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        for item in session.items:
            if isinstance(item, CaseItem):
                item.run.want(item)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if isinstance(item, CaseItem):
            item.correct(report)


def _absolute(path: str) -> Path:
    return Path(os.path.abspath(path))
