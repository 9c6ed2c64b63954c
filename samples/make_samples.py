"""Makes the sample characters: python samples/make_samples.py [hunter] [brute] [monster]"""

import argparse
import os
import sys
from pathlib import Path

from making import brute, files, hunter, monster, scene

SAMPLES = {
    "hunter": (hunter.make, files.write_blend, "hunter.blend"),
    "brute": (brute.make, files.write_fbx, "brute.fbx"),
    "monster": (monster.make, files.write_glb, "monster.glb"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description="Make the sample characters.")
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(SAMPLES)}; default: all")
    parser.add_argument("-o", "--output", type=Path, default=Path(__file__).parent)
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in SAMPLES]:
        parser.error(f"there is no sample called {unknown[0]}")
    arguments.output.mkdir(parents=True, exist_ok=True)
    for name in arguments.names or SAMPLES:
        make, write, filename = SAMPLES[name]
        scene.clear()
        write(scene.build(make()), arguments.output.resolve() / filename)


if __name__ == "__main__":
    main()
    sys.stdout.flush()
    os._exit(0)  # bpy can crash or hang while the interpreter shuts down
