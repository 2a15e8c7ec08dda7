"""The command line, once it is read."""

from types import SimpleNamespace

from cctr.cli.flags import FLAGS
from cctr.engine.options import Options
from cctr.model.plan import Selection
from cctr.process.machine import DEFAULT_JOBS
from cctr.runner.invocation import Invocation, inspectors


class Arguments(SimpleNamespace):
    """The paths, and the value of each flag under its name."""

    @property
    def invocation(self) -> Invocation:
        paths = self.paths or (".",)
        options = Options(
            jobs=1 if self.sequential else self.jobs or DEFAULT_JOBS,
            fail_fast=self.fail_fast,
            keep=self.keep,
            strict=self.strict,
            timeout=self.timeout,
            max_output=self.max_output,
            stream=self.verbose > 1,
            artifacts=self.artifacts,
            inspectors=inspectors(audit=self.audit, update=self.update or self.review),
        )
        reports = {flag.report: getattr(self, flag.report) for flag in FLAGS if flag.report}
        return Invocation(
            Selection(
                paths,
                self.pattern,
                self.tag,
                self.skip_tag,
                self.shard,
                self.last_failed,
                self.against,
            ),
            options,
            self.durations,
            {name: path for name, path in reports.items() if path is not None},
            self.events,
            self.github,
            self.min_coverage,
            in_name_order=self.sequential,
        )
