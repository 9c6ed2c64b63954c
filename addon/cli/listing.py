"""What `pratfall inspect` prints for people."""

from collections.abc import Mapping
from typing import Any

from ...rigs.findings import Finding
from .output import Output


def list_character(found: Mapping[str, Any], output: Output) -> None:
    output.say(
        f"{found['source']}: {found['body_plan']}, {found['height']:.3g} m tall, "
        f'facing {found["facing"]}, armature "{found["armature"]}"'
    )
    depths: dict[str | None, int] = {None: -1}
    bones = []
    for bone in found["bones"]:
        depths[bone["name"]] = depth = depths[bone["parent"]] + 1
        role = bone["role"] or "(control)" * bone["control"]
        bones.append((" " * depth + bone["name"], role, f"{bone['skin_pct']:5.1f}% of the skin"))
    output.table(f"{len(bones)} bones", bones)
    meshes = [
        (m["name"], m["kind"], f"{m['vertices']} vertices", f"on {m['bone']}" if m["bone"] else "")
        for m in found["meshes"]
    ]
    output.table(f"{len(meshes)} meshes", meshes)
    clips = []
    for clip in found["clips"]:
        traits = [trait for trait in ("loop", "root_motion") if clip[trait]]
        traits += [
            f"gets up {way}" for way, names in found["get_ups"].items() if clip["name"] in names
        ]
        timing = f"{clip['seconds']:.2f} s at {clip['fps']:g}"
        clips.append((clip["name"], timing, ", ".join(traits).replace("_", " ")))
    output.table(f"{len(clips)} clips", clips)
    if found["oddities"] or found["findings"]:
        output.table("Oddities", [[oddity] for oddity in found["oddities"]])
        output.findings(Finding(**finding) for finding in found["findings"])
