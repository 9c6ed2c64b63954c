"""The command line."""

import os
import sys
from collections.abc import Sequence
from typing import TextIO

from ...rigs.findings import InputError
from .arguments import parse_arguments
from .commands import COMMANDS
from .output import BAD_INPUT, Output


def main(arguments: Sequence[str], stream: TextIO) -> int:
    """Runs one command, prints its result to `stream`, and returns its exit status."""
    options = parse_arguments(arguments)
    output = Output(stream, options.json)
    try:
        return COMMANDS[options.command](options, output)
    except InputError as error:
        output.refuse(error)
        output.finish({"status": "bad-input", "error": output.describe(error)})
        return BAD_INPUT


def run() -> None:
    """The `pratfall` program."""
    parse_arguments(sys.argv[1:])  # help and usage errors go to the real streams
    # Blender prints from C as well as Python, so only the descriptor can keep it out of the result.
    stream = os.fdopen(os.dup(1), "w", encoding="utf-8", errors="backslashreplace")
    os.dup2(2 if os.environ.get("PRATFALL_DEBUG") else os.open(os.devnull, os.O_WRONLY), 1)
    status = main(sys.argv[1:], stream)
    stream.flush()
    sys.stderr.flush()
    os._exit(status)  # some versions of bpy crash or hang as the interpreter exits
