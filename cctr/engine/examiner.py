"""A further judge of each attempt, which a directive brings and which may need the network."""

from importlib import import_module
from typing import NamedTuple, Protocol, cast

from cctr.check.context import Miss
from cctr.engine.scope import SuiteScope
from cctr.engine.task import CaseScope
from cctr.model.coverage import Call
from cctr.model.observation import Observation


class Examined(NamedTuple):
    """What an examiner found. `is_hopeless` if the case cannot be judged as it is written."""

    misses: tuple[Miss, ...] = ()
    calls: tuple[Call, ...] = ()
    is_hopeless: bool = False


class Examiner(Protocol):
    """A module of this package."""

    def begin(self, suite: SuiteScope) -> None:
        """Called as a suite starts in which some case has this examiner."""

    def examine(self, task: CaseScope, observation: Observation) -> Examined: ...


def examiner(name: str) -> Examiner:
    return cast(Examiner, import_module(f"cctr.engine.{name}"))
