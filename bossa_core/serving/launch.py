"""Start the dashboard. It is `streamlit run` on the app, so both ways of starting behave alike."""

import os
import socket
import subprocess
import sys

from bossa_core.errors import InputError
from bossa_core.experiments import plugins
from bossa_core.storage.places import APP_FOLDER

OPEN_BROWSER = "BOSSA_OPEN_BROWSER"


def serve(host: str | None, port: int | None, *, open_browser: bool = True) -> int:
    """Serve until stopped. Without a port, the first free one from 8501 is taken."""
    host = host or "127.0.0.1"
    _check_address(host, port or 0)
    command = [sys.executable, "-P", "-m", "streamlit", "run", str(APP_FOLDER / "streamlit_app.py")]
    command += [f"--server.address={host}", *([] if port is None else [f"--server.port={port}"])]
    environment = os.environ | {OPEN_BROWSER: "1" if open_browser else ""}
    environment[plugins.VARIABLE] = os.pathsep.join(file.path for file in plugins.loaded_files())
    if os.name == "posix":  # The server takes this process's place, so whatever stops one stops the other.
        sys.stdout.flush()
        os.execve(sys.executable, command, environment)
    try:
        return subprocess.call(command, env=environment)
    except KeyboardInterrupt:
        return 0


def _check_address(host: str, port: int) -> None:
    if not 0 <= port <= 65_535:
        raise InputError(f"The port must be from 1 to 65535, not {port}. Leave it out to take a free one.")
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except (OSError, TypeError) as error:
        raise InputError(
            f"Cannot listen on {host}{f', port {port}' if port else ''}: {getattr(error, 'strerror', error)}. "
            "Leave out --port to take a free one, and give --host an address of this machine or 0.0.0.0."
        ) from error
