"""The command line, once it is read."""

from typing import NamedTuple

from cctr.engine.options import Options
from cctr.model.plan import Selection
from cctr.process.machine import DEFAULT_JOBS


class Arguments(NamedTuple):
    paths: tuple[str, ...]
    pattern: str | None
    tag: tuple[str, ...]
    skip_tag: tuple[str, ...]
    last_failed: bool
    shard: str | None
    durations: tuple[str, ...]
    sequential: bool
    jobs: int | None
    fail_fast: bool
    strict: bool
    timeout: float
    max_output: int
    keep: bool
    verbose: int
    no_color: bool
    slowest: int | None
    list_cases: bool
    check: bool
    audit: bool
    update: bool
    review: bool
    init: str | None
    record: str | None
    watch: bool
    watch_path: tuple[str, ...]
    events: str | None
    junit: str | None
    tap: str | None
    markdown: str | None
    html: str | None
    github: bool
    artifacts: str | None
    replay: str | None
    verify: tuple[str, ...]
    recover: str | None

    @property
    def selection(self) -> Selection:
        paths = self.paths or (".",)
        return Selection(paths, self.pattern, self.tag, self.skip_tag, self.shard, self.last_failed)

    @property
    def options(self) -> Options:
        return Options(
            jobs=1 if self.sequential else self.jobs or DEFAULT_JOBS,
            fail_fast=self.fail_fast,
            keep=self.keep,
            strict=self.strict,
            timeout=self.timeout,
            max_output=self.max_output,
            stream=self.verbose > 1,
            update=self.update or self.review,
            audit=self.audit,
            artifacts=self.artifacts,
        )

    @property
    def wants_reports(self) -> bool:
        files = (self.events, self.junit, self.tap, self.markdown, self.html, self.artifacts)
        return self.github or any(file is not None for file in files)
