"""Ends an update as Ctrl-C does, after its creates and updates and before its deletions."""

import asyncio
import signal
from pathlib import Path

import psutil
import pulumi


def interrupt(_site):
    """A program that keeps the update open until the engine's event log stands still."""

    async def when_quiet():
        log, size = Path("../events.json"), None
        while size != (size := log.stat().st_size):
            await asyncio.sleep(5)
        cli = next(parent for parent in psutil.Process().parents() if parent.name() == "pulumi")
        cli.send_signal(signal.SIGINT)
        await asyncio.sleep(2)

    pulumi.export("interrupted", pulumi.Output.from_input(when_quiet()))
