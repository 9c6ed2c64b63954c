"""Blender materials, the plaid and its UVs."""

import bpy
import numpy as np

from .fields import Array, vec
from .parts import Finish, Part, frame_about


def srgb(colour: str) -> Array:
    return vec(list(bytes.fromhex(colour))) / 255


def linear(colour: str) -> tuple[float, ...]:
    value = srgb(colour)
    return (*np.where(value < 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4), 1.0)


def material_for(finish: Finish) -> bpy.types.Material:
    if finish.name in bpy.data.materials:
        return bpy.data.materials[finish.name]
    material = bpy.data.materials.new(finish.name)
    material.use_nodes = True
    shader = material.node_tree.nodes["Principled BSDF"]
    material.diffuse_color = shader.inputs["Base Color"].default_value = linear(finish.colour)
    material.roughness = shader.inputs["Roughness"].default_value = finish.roughness
    if finish.wrap:
        texture = material.node_tree.nodes.new("ShaderNodeTexImage")
        texture.image = _plaid(finish)
        texture.location = (-320, 300)
        material.node_tree.links.new(texture.outputs["Color"], shader.inputs["Base Color"])
    return material


def unwrap(part: Part) -> Array:
    """UVs as (triangles, 3, 2). Plain colours get a view from the front."""
    uvs = part.points[part.triangles][:, :, [0, 2]] / 2 + (0.5, 0)
    for index, finish in enumerate(part.finishes):
        if wrap := finish.wrap:
            offsets = part.points[part.triangles[index]] - wrap.origin
            across, other, along = vec(frame_about(wrap.axis)) @ offsets.T
            turns = np.arctan2(across, -other) / (2 * np.pi)
            turns -= np.round(turns - turns[0])  # keeps a triangle on one side of the seam
            uvs[index] = np.column_stack([turns * wrap.tiles_around, along / wrap.tile_length])
    return uvs


def _plaid(finish: Finish, size: int = 64) -> bpy.types.Image:
    threads = np.tile(srgb(finish.colour), (size, 1))
    threads[size * 5 // 16 : size * 11 // 16] = srgb("3a141c")
    threads[[0, 1, -1]] = srgb("ffd98a")
    pixels = np.ones((size, size, 4), dtype=np.float32)
    pixels[:, :, :3] = (threads[:, None] + threads[None, :]) / 2
    image = bpy.data.images.new(finish.name, size, size)
    image.pixels.foreach_set(pixels.ravel())
    image.pack()
    return image
