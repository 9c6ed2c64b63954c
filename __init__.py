"""Pratfall makes a rigged character ready for a ragdoll-heavy game."""

__version__ = "0.1.0"


def register() -> None:
    # Imported here, so that the maths can be used without Blender.
    from .addon import ui

    ui.register()


def unregister() -> None:
    from .addon import ui

    ui.unregister()
