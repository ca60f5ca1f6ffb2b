"""A dashboard on loopback, for the benchmarks and the tests."""

import contextlib
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

CHECKOUT = Path(__file__).resolve().parents[2]
_DASHBOARD = ("-m", "bossa_core", "dashboard", "--port", "0", "--no-browser")


@dataclass(frozen=True)
class Server:
    url: str  # Without the final slash.
    owner_link: str
    home: Path
    log: Path
    process: psutil.Process

    def processes(self) -> list[psutil.Process]:
        """The server and its workers."""
        return [self.process, *self.process.children(recursive=True)]


@contextlib.contextmanager
def running_server(
    folder: Path,
    arguments: Sequence[str] = _DASHBOARD,
    environment: Mapping[str, str] | None = None,
    cwd: Path = CHECKOUT,
    announcement: str = r"(http://\S+)/\?token=\S+(?=\s)",
    wrapper: Sequence[str] = (),
) -> Iterator[Server]:
    """Runs Python with `arguments`, on a free port, with `folder`/home as its BOSSA_HOME.

    The server is up once it prints `announcement`, a pattern whose first group is its address. `wrapper` is a command
    that starts Python, such as a tracer.
    """
    home, log = folder / "home", folder / "server.log"
    with log.open("wb") as output:
        started = subprocess.Popen(
            [*wrapper, sys.executable, *arguments],
            cwd=cwd,
            env={**os.environ, "BOSSA_HOME": str(home), **(environment or {})},
            stdout=output,
            stderr=output,
        )
    process = psutil.Process(started.pid)
    try:
        deadline = time.monotonic() + 120
        while not (link := re.search(announcement, log.read_text(encoding="utf-8"))):
            if started.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The server did not start:\n{log.read_text(encoding='utf-8')}")
            time.sleep(0.05)
        yield Server(link[1], link[0], home, log, process)
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            for each in [process, *process.children(recursive=True)]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    each.kill()
        started.wait()
