"""Times the preview's slider against a plain frame change on the same character.

    python benchmarks/preview.py [SOURCE...]        by default, the samples

Both are timed until Blender has evaluated the bones and the skin, in CPU time, in alternate
blocks. The plain change is timed on the reduced copy, playing a get-up, with no preview running;
and on the preview itself. The ratio is against the quicker. Exits 1 if any is over 2.
"""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import bpy

import pratfall
from pratfall.addon.loading import find_armature
from pratfall.addon.scene import links
from pratfall.addon.scene.files import open_file

LIMIT, BLOCKS, STEPS = 2.0, 9, 30
SAMPLES = Path(__file__).parent.parent / "samples"


def milliseconds(change: Callable[[int], None]) -> float:
    start = time.process_time()
    for step in range(STEPS):
        change(step)
        bpy.context.evaluated_depsgraph_get()
    return 1000 * (time.process_time() - start) / STEPS


def measure(path: Path) -> tuple[float, float, float]:
    open_file(path)
    source, scene = find_armature(), bpy.context.scene
    bpy.context.view_layer.objects.active = source
    bpy.ops.pratfall.bake_recovery()
    bpy.ops.pratfall.edit_clip(clip="GetUp_FaceUp")
    on_copy = median(milliseconds(scene.frame_set) for _ in range(BLOCKS))
    bpy.ops.pratfall.preview_blend()
    rig = links.preview_of(source)
    rest = rig[links.PREVIEW]["rest"]
    frames, scrubs = [], []
    for _ in range(BLOCKS):
        frames.append(milliseconds(lambda step: scene.frame_set(rest + step)))
        scrubs.append(milliseconds(lambda step: setattr(rig, "pratfall_ui_lerp", step / STEPS)))
    return on_copy, median(frames), median(scrubs)


def main() -> int:
    pratfall.register()
    default = [SAMPLES / name for name in ("hunter.blend", "brute.fbx", "monster.glb")]
    rows = {path.stem: measure(path) for path in [*map(Path, sys.argv[1:])] or default}
    print("| Character | Frame, copy (ms) | Frame, preview (ms) | Slider (ms) | Ratio |")
    print("|---|--:|--:|--:|--:|")
    ratios = {name: scrub / min(plain) for name, (*plain, scrub) in rows.items()}
    for name, times in rows.items():
        print(f"| {name} | " + " | ".join(f"{n:.2f}" for n in (*times, ratios[name])) + " |")
    return int(max(ratios.values()) > LIMIT)


if __name__ == "__main__":
    status = main()
    sys.stdout.flush()
    os._exit(status)  # some versions of bpy hang as the interpreter exits
