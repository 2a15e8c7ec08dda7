"""Let cctr's own discovery decide which files hold cases, and pytest's which of them to show."""

import os
from collections import Counter
from collections.abc import Generator, Iterator
from fnmatch import fnmatch
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

import pytest

from cctr._pytest_plugin.items import CaseItem, SuiteRun, warn
from cctr.model.plan import File, Plan, Role
from cctr.model.source import Severity
from cctr.plan.build import build_plan
from cctr.report.summary import error_lines
from cctr.sources import is_source

_ROLES = list(Role)


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(Collection(config), "cctr-collection")


class CorpusFile(pytest.File):
    def __init__(self, *, file: File, suite: SuiteRun, **more: Any) -> None:
        super().__init__(**more)
        self._file = file
        self._suite = suite

    def collect(self) -> Iterator[CaseItem]:
        seen: Counter[str] = Counter()
        for case in self._file.cases:
            # A node id must be unique, and `::` separates its parts.
            name = stem = ":".join(filter(None, case.info.name.split(":"))) or "case"
            while seen[name]:
                seen[stem] += 1
                name = f"{stem} ({seen[stem]})"
            seen[name] = 1
            yield CaseItem.from_parent(self, name=name, case=case, suite=self._suite)


class Collection:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._strict: bool = config.getoption("cctr_strict")

    @cached_property
    def _plan(self) -> Plan:
        paths = (argument.partition("::")[0] for argument in self._config.args)
        return build_plan(path for path in paths if os.path.isdir(path) or is_source(path))

    @cached_property
    def _files(self) -> dict[Path, tuple[File, SuiteRun]]:
        runs = (SuiteRun(suite, self._strict) for suite in self._plan.suites)
        return {_absolute(file.path): (file, run) for run in runs for file in run.suite.all_files()}

    @cached_property
    def _directories(self) -> set[Path]:
        return {directory for path in self._files for directory in path.parents}

    @cached_property
    def _fixtures(self) -> set[Path]:
        return {_absolute(s.fixture) for s in (*self._plan.suites, *self._plan.broken) if s.fixture}

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if not isinstance(collector, pytest.Session):
            return
        errors = []
        for found in self._plan.diagnostics:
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
        if file_path in self._files:
            file, suite = self._files[file_path]
            # Outside the root directory, pytest's own ids would drop the suite's directory.
            nodeid = os.path.relpath(file_path, self._config.rootpath)
            node = CorpusFile.from_parent(
                parent, path=file_path, nodeid=nodeid, file=file, suite=suite
            )
            # Doctest claims text files too.
            outcome.force_result([node])

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        """Each suite's items stand together, in the order in which they run."""
        firsts: dict[SuiteRun, int] = {}
        places: dict[pytest.Item, tuple[int, int]] = {}
        for index, item in enumerate(items):
            places[item] = index, 0
            if isinstance(item, CaseItem):
                places[item] = firsts.setdefault(item.suite, index), _ROLES.index(item.info.role)
        items.sort(key=places.__getitem__)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        for item in session.items:
            if isinstance(item, CaseItem):
                item.suite.want(item)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if isinstance(item, CaseItem):
            item.correct(report)


def _absolute(path: str) -> Path:
    return Path(os.path.abspath(path))
