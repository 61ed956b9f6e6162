"""Runs a Pulumi program in this process, against the harness's engine."""

import asyncio
import contextvars
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from pulumi.runtime import config, mocks, settings
from pulumi.runtime.stack import run_in_stack

from ..model.values import Secret, plain_text
from .engine import Engine
from .monitor import HarnessMonitor, Project

Program = Callable[[], object]


def run_program(program: Program, project: Project, engine: Engine) -> None:
    """Runs the program to its end, and registers its resources with `engine`.

    The program gets a thread and a context of its own, and with them its own event loop and SDK
    settings. That leaves alone any Pulumi mocks that the test itself has set.
    """
    context = contextvars.Context()
    with ThreadPoolExecutor(max_workers=1) as pool:
        pool.submit(context.run, _run_in_this_thread, program, project, engine).result()


def _run_in_this_thread(program: Program, project: Project, engine: Engine) -> None:
    sdk_settings = settings.Settings(
        project=project.name,
        stack=project.stack,
        monitor=HarnessMonitor(project, engine),
        engine=mocks.MockEngine(None),
        dry_run=engine.run.preview,
    )
    settings.configure(sdk_settings)
    values = {key: plain_text(value) for key, value in project.config.items()}
    secret_keys = [key for key, value in project.config.items() if isinstance(value, Secret)]
    config.set_all_config(values, secret_keys)

    def call_program() -> Any:
        result = program()
        # The SDK awaits what this returns. An Output is awaitable too, but needs no awaiting.
        return result if asyncio.iscoroutine(result) else None

    asyncio.run(run_in_stack(call_program))
