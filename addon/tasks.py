"""The pipeline on files. Each task replaces whatever Blender has open."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy

from ..exporters.manifest import read_manifest
from ..exporters.package import Package, find_manifest, read_package, roles_of
from ..exporters.package_checks import check_package
from ..exporters.replacing import replacing_file
from ..rigs.findings import Finding, InputError
from ..rigs.ragdoll.checks import check_ragdoll
from ..rigs.ragdoll.transfer import Transfer, transfer_ragdoll
from ..rigs.recipe import Recipe
from ..rigs.result import Result
from . import pipeline
from .donors import ragdoll_of_file
from .falls import validate_recovery
from .loading import blamed_on, find_armature, load_character, read_character
from .scene.files import open_file
from .scene.stored import load_recipe, store_ragdoll, store_recipe

Settings = Mapping[str, Any]


def open_source(source: Path, settings: Settings) -> tuple[bpy.types.Object, Recipe]:
    """Its armature, and its recipe: these settings, then the file's own, then the defaults."""
    wanted = Recipe().updated(settings).armature
    open_file(source)
    armature = find_armature(wanted)
    return armature, load_recipe(armature, settings)


def build(source: Path, folder: Path, settings: Settings) -> Result:
    """Writes the package into `folder`, also when a check fails."""
    if folder.resolve() == source.resolve().parent and folder.name == source.stem:
        raise InputError("Its package would overwrite it.", "Choose another output folder.", source)
    with blamed_on(source):
        armature, recipe = open_source(source, settings)
        result = pipeline.prepare(armature, recipe, folder.name)
        pipeline.export_package(result, recipe, folder)
    return result


def validate(path: Path, settings: Settings) -> Sequence[Finding]:
    """Measures a package's files afresh, or what a character's package would be."""
    with blamed_on(path):
        if not (path.is_dir() or path.suffix.lower() == ".pratfall"):
            return pipeline.prepare(*open_source(path, settings), path.stem).findings
        package = _open_package(find_manifest(path))
        findings = check_package(package)
        if any(finding.code in ("bone-missing", "clip-missing") for finding in findings):
            return findings
        character, manifest = package.character, package.manifest
        findings += check_ragdoll(character, manifest.ragdoll)
        recipe = Recipe().updated(settings)
        falls = validate_recovery(character, manifest.ragdoll, manifest.recovery, recipe)
        return findings + falls.findings


def _open_package(path: Path) -> Package:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    manifest = read_manifest(path)
    if "glb" in manifest.model or "fbx" not in manifest.model:
        return read_package(path)
    model = path.with_name(Path(manifest.model["fbx"]).name)
    character, _ = load_character(model, Recipe())
    return Package(path, manifest, replace(character, roles=roles_of(manifest)), {})


def transfer(donor: Path, target: Path, out: Path, settings: Settings) -> Transfer:
    """Saves the target, unreduced, with the donor's ragdoll on it, as a `.blend`."""
    if out.suffix.lower() != ".blend":
        raise InputError("A transfer is saved as a .blend.", "End the name with .blend.", out)
    if out.resolve() in (donor.resolve(), target.resolve()):
        raise InputError("It is a source, and sources stay as they are.", "Choose a new name.", out)
    with blamed_on(target):
        armature, recipe = open_source(target, settings)
        character, notes = read_character(armature, recipe)
        sent = transfer_ragdoll(*ragdoll_of_file(donor), character, recipe)
        store_ragdoll(armature, character, sent.ragdoll)
        store_recipe(armature, replace(recipe, ragdoll="", bone_map={}))
    with replacing_file(out) as fresh:
        for action in bpy.data.actions:
            action.use_fake_user = True  # importers leave clips that nothing uses
        bpy.ops.wm.save_as_mainfile(filepath=str(fresh.resolve()), copy=True, compress=True)
    return replace(sent, findings=[*notes, *sent.findings, *check_ragdoll(character, sent.ragdoll)])
