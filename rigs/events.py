"""Events are data: a name that games subscribe to, on a signal of the ragdoll's life."""

from collections.abc import Iterable, Mapping
from typing import Any

from .blend import GET_UP_CLIPS, Recovery
from .character import Character
from .findings import InputError, unknown_name

SIGNALS = ("launched", "landed", "settled", "get_up", "recovered")


def check_event(event: Mapping[str, Any]) -> None:
    """Keys beside these are the game's own."""
    if not isinstance(event.get("name"), str) or not event["name"]:
        raise InputError("An event has no name.", 'Give each a "name" and a "signal".')
    if event.get("signal") not in SIGNALS:
        raise unknown_name("signal", str(event.get("signal", "")), SIGNALS)
    if str(event.get("clip", "face_up")) not in GET_UP_CLIPS:
        raise unknown_name("get-up", str(event["clip"]), GET_UP_CLIPS)
    time = event.get("time")
    if event["signal"] == "get_up" and not (
        type(time) in (int, float) and 0 <= event["time"] < 1e6
    ):
        raise InputError(
            f'The event "{event["name"]}" has no time in the get-up.',
            'Give it a "time" in seconds, 0 or more.',
        )


def gather_events(
    written: Iterable[Mapping[str, Any]], character: Character, recovery: Recovery
) -> tuple[Mapping[str, Any], ...]:
    """Those of the recipe, then one for each marker on a get-up."""
    marked = (
        {"name": name, "signal": "get_up", "clip": lying, "time": round(max(float(time), 0), 4)}
        for lying in GET_UP_CLIPS
        for name, time in character.clip(recovery.clip_name(lying)).markers
    )
    return (*written, *marked)
