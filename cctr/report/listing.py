"""The text of `--list`."""

from collections.abc import Iterator

from cctr.model.plan import Plan, stem_of


def listing_lines(plan: Plan) -> Iterator[str]:
    for suite in plan.suites:
        parts = {"fixture": suite.fixture, "setup": suite.setup, "teardown": suite.teardown}
        has = ", ".join(name for name, part in parts.items() if part)
        yield from ("", f"{suite.name} [{has}]" if has else suite.name)
        for file in suite.files:
            yield f"  {stem_of(file.path)}: {len(file.cases)} test(s)"
            yield from [f"    - {case.info.name}" for case in file.cases]
