"""`bossa-lab dashboard`, which starts the server."""

import argparse

from bossa_core.cli.terminal import Action
lazy from bossa_core.serving.launch import serve


def dashboard(parser: argparse.ArgumentParser) -> Action:
    parser.add_argument("--host", help="The address to listen on: loopback by default, or 0.0.0.0 to serve a class.")
    parser.add_argument("--port", type=int, help="8501 by default, or the next free one.")
    parser.add_argument("--no-browser", action="store_true", help="Only print the link.")

    def action(options: argparse.Namespace) -> int:
        return serve(options.host, options.port, open_browser=not options.no_browser)

    return action
