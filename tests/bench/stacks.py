"""The clusters and the deployed stacks that the parts of the benchmark share."""

import contextlib
from functools import cached_property

from tests.e2e.support.chart_server import chart_files
from tests.e2e.support.environment import started
from tests.e2e.support.stack import StackUnderTest

from . import programs


class Stacks(contextlib.ExitStack):
    """Starts the clusters and deploys the shop only when a part first needs them."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    @cached_property
    def environment(self):
        charts = {
            "1.0.0": programs.big_chart("1.0.0"),
            "1.1.0": programs.big_chart("1.1.0"),
            "2.0.0": chart_files("2.0.0"),
            "2.1.0": chart_files("2.1.0"),
        }
        return self.enter_context(started(self.folder, charts))

    def new(self, program):
        """Returns a stack for `program`, which is not deployed yet."""
        return StackUnderTest(self.folder / program.__name__, self.environment, program)

    def shop(self, program=programs.shop):
        """Returns the shop's stack, with one of the shop's programs deployed."""
        stack = self._shop
        if stack.program is not program:
            stack.program = program
            stack.workspace.must("up", "--skip-preview", env=stack.at(0))
        return stack

    @cached_property
    def _shop(self):
        return self.new(programs.shop).begin()
