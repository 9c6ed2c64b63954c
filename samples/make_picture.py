"""Renders the cast for the README: python samples/make_picture.py [OUT.png]"""

import os
import sys
import tempfile
from math import radians
from pathlib import Path

import bpy
from making import brute, hunter, monster, scene
from making.character import Character
from making.materials import linear
from making.parts import Triple
from mathutils import Vector
from PIL import Image, ImageOps

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "cast.png"
SIZE = (1400, 600)
SAMPLES_PER_PIXEL = 24


def cast(character: Character, clip: str, frame: int, place: Triple, heading: float) -> None:
    """Adds a character, frozen at one frame of a clip."""
    rig = scene.build(character)
    rig.animation_data.action = bpy.data.actions[clip]
    rig.animation_data.action_slot = bpy.data.actions[clip].slots[0]
    bpy.context.scene.frame_set(frame)
    rig.animation_data_clear()
    rig.location, rig.rotation_euler.z = place, radians(heading)
    rig.select_set(False)
    # The next character has clips and materials of the same names.
    bpy.data.batch_remove(list(bpy.data.actions))
    for material in list(bpy.data.materials):
        material.name = f"{character.name} {material.name}"


def aim(data: bpy.types.ID, place: Triple, target: Triple = (0, 0, 0)) -> bpy.types.Object:
    aimed = bpy.data.objects.new(data.name, data)
    bpy.context.scene.collection.objects.link(aimed)
    aimed.location = place
    aimed.rotation_euler = (Vector(place) - Vector(target)).to_track_quat("Z", "Y").to_euler()
    return aimed


def set_stage() -> None:
    stage = bpy.context.scene
    stage.world = bpy.data.worlds.new("Sky")
    stage.world.use_nodes = True
    sky = stage.world.node_tree.nodes["Background"]
    sky.inputs["Color"].default_value = linear("e4eeff")
    sky.inputs["Strength"].default_value = 0.6
    for place, energy, colour in (((2, -5, 6), 2.4, "fff2dd"), ((-3, 4, 5), 1.6, "ffffff")):
        sun = bpy.data.lights.new("Sun", "SUN")
        sun.energy, sun.color, sun.angle = energy, linear(colour)[:3], radians(22)
        aim(sun, place)
    bpy.ops.mesh.primitive_plane_add(size=40)
    bpy.context.object.is_shadow_catcher = True
    lens = bpy.data.cameras.new("Camera")
    lens.lens = 62
    stage.camera = aim(lens, (0, -10, 2.1), (0, 0, 1.03))


def render() -> Image.Image:
    stage = bpy.context.scene
    stage.render.engine = "CYCLES"
    stage.cycles.samples = SAMPLES_PER_PIXEL
    stage.cycles.max_bounces = 3
    stage.view_settings.view_transform = "Standard"
    stage.render.film_transparent = True
    stage.render.dither_intensity = 0
    stage.render.resolution_x, stage.render.resolution_y = SIZE
    with tempfile.TemporaryDirectory() as folder:
        stage.render.filepath = str(Path(folder, "cast.png"))
        bpy.ops.render.render(write_still=True)
        figures = Image.open(stage.render.filepath).convert("RGBA")
    fade = Image.linear_gradient("L").resize(SIZE)
    ground, sky = (Image.new("RGB", SIZE, colour) for colour in ("#ffe9bd", "#a9def5"))
    picture = Image.composite(ground, sky, fade)
    picture.paste(figures, mask=figures)
    return ImageOps.posterize(picture, 7)  # too fine to see, and it shrinks the file


def main() -> None:
    path = Path(sys.argv[1]) if len(sys.argv) > 1 else PICTURE
    scene.clear()
    cast(brute.make(), "Attack", 11, (-1.85, 0.0, 0), 36)
    cast(monster.make(), "Charge", 7, (0.08, 0.6, 0), 30)
    cast(hunter.make(), "Jump", 18, (1.9, -0.8, -0.16), 14)
    set_stage()
    path.parent.mkdir(parents=True, exist_ok=True)
    render().save(path, optimize=True)


if __name__ == "__main__":
    main()
    sys.stdout.flush()
    os._exit(0)  # bpy can crash or hang while the interpreter shuts down
