"""The one pipeline behind the panel, the command line and scripts.

read -> ragdoll -> reduce -> recovery -> validate -> export. The ragdoll comes before the
reduction because it is fitted to the unreduced skin, and its bones must stay.
"""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import bpy

from ..exporters.glb import Glb
from ..exporters.glb_model import joint_nodes
from ..exporters.manifest import Manifest, describe_bones, describe_clips, manifest_text
from ..exporters.package import read_package, replacing
from ..exporters.report import report_html, report_json
from ..rigs.blend import GET_UP_CLIPS, Recovery
from ..rigs.character import Character
from ..rigs.events import gather_events
from ..rigs.findings import Finding
from ..rigs.ragdoll.checks import check_ragdoll
from ..rigs.ragdoll.fit import LAYOUTS, fit_ragdoll
from ..rigs.ragdoll.model import Ragdoll
from ..rigs.ragdoll.transfer import Transfer, refit_ragdoll, transfer_ragdoll
from ..rigs.recipe import Recipe
from ..rigs.recovery.bake import bake_recovery
from ..rigs.recovery.floor import set_on_floor
from ..rigs.reduction.reduce import Reduction, reduce_character
from ..rigs.result import Result
from .donors import ragdoll_of_file
from .falls import validate_recovery
from .loading import find_clip, read_character
from .scene.models import export_models
from .scene.stored import load_ragdoll


def prepare(armature: bpy.types.Object, recipe: Recipe, name: str = "") -> Result:
    """Every step but the export, on a source armature of the open file, which stays as it is."""
    source, findings = read_character(armature, recipe, name)
    ragdoll, transfer = make_ragdoll(source, recipe, load_ragdoll(armature, source))
    findings += transfer.findings if transfer else []
    frozen = read_package(Path(recipe.skeleton)).character if recipe.skeleton else None
    reduction = reduce_character(source, recipe, [body.bone for body in ragdoll.bodies], frozen)
    findings += reduction.findings
    character, recovery, notes = add_recovery(source, reduction, recipe, frozen)
    validation = validate_recovery(character, ragdoll, recovery, recipe)
    findings += [*notes, *check_ragdoll(character, ragdoll), *validation.findings]
    return Result(source, reduction, character, ragdoll, transfer, recovery, validation, findings)


def make_ragdoll(
    source: Character, recipe: Recipe, stored: Ragdoll | None
) -> tuple[Ragdoll, Transfer | None]:
    """From the recipe's file; else the `stored` one, refitted with its edits; else a new one."""
    if recipe.ragdoll and recipe.ragdoll not in LAYOUTS:
        transfer = transfer_ragdoll(*ragdoll_of_file(Path(recipe.ragdoll)), source, recipe)
    elif stored:
        transfer = refit_ragdoll(stored, source, recipe)
    else:
        return fit_ragdoll(source, recipe), None
    return transfer.ragdoll, transfer


def add_recovery(
    source: Character, reduction: Reduction, recipe: Recipe, frozen: Character | None = None
) -> tuple[Character, Recovery, list[Finding]]:
    """The reduced character with both get-ups. They are made on all the source's bones."""
    wanted = {lying: getattr(recipe, lying) for lying in GET_UP_CLIPS}
    given = {lying: find_clip(source, clip) for lying, clip in wanted.items() if clip}
    baked = bake_recovery(source, recipe, given)
    reduced = reduction.character
    made = {clip.name: reduction.carry(clip) for clip in baked.clips}
    for name in GET_UP_CLIPS.values():
        made[name] = set_on_floor(reduced, made[name])
    chosen = {GET_UP_CLIPS[lying] for lying in given}
    for clip in frozen.clips if frozen else ():
        if clip.name in made.keys() - chosen:
            made[clip.name] = clip
    clips = {clip.name: clip for clip in reduced.clips} | made
    # Not the chest's heir, if it is gone: that may be the neck, which flops any way in a fall.
    recovery = replace(baked.recovery, chest=reduced.roles.chest)
    return replace(reduced, clips=tuple(clips.values())), recovery, list(baked.findings)


def export_package(result: Result, recipe: Recipe, folder: Path) -> None:
    """Writes the package into `folder`, whose name its files take. The source must be open."""
    stem, character = folder.name, result.character
    originals = {part.name: bpy.context.scene.objects[part.name] for part in character.skin.parts}
    with replacing(folder) as fresh:
        paths = {kind: fresh / f"{stem}.{kind}" for kind in sorted(recipe.formats, reverse=True)}
        export_models(character, originals, paths)
        texts = {
            f"{stem}.pratfall": manifest_text(_manifest(result, recipe, paths)),
            "report.json": json.dumps(report_json(result), indent=2, ensure_ascii=False) + "\n",
            "report.html": report_html(result),
        }
        for name, text in texts.items():
            (fresh / name).write_text(text, encoding="utf-8", newline="\n")


def _manifest(result: Result, recipe: Recipe, models: Mapping[str, Path]) -> Manifest:
    character = result.character
    nodes = joint_nodes(Glb(models["glb"].read_bytes())) if "glb" in models else {}
    return Manifest(
        name=character.name,
        height=character.height,
        model={kind: path.name for kind, path in models.items()},
        humanoid=recipe.humanoid,
        body_plan=character.roles.body_plan,
        roles=character.roles.by_role(),
        bones=describe_bones(character, nodes),
        clips=describe_clips(character, result.recovery),
        ragdoll=result.ragdoll,
        recovery=result.recovery,
        events=gather_events(recipe.events, character, result.recovery),
    )
