"""`blender --command pratfall ...`: the same command line, inside an installed Blender."""

from typing import Any

import bpy

from . import run

_handles: list[Any] = []


def register() -> None:
    _handles.append(bpy.utils.register_cli_command("pratfall", run))


def unregister() -> None:
    while _handles:
        bpy.utils.unregister_cli_command(_handles.pop())
