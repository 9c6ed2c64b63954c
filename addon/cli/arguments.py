"""The commands and their flags. A flag that is a setting has the name of its Recipe field."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ... import __version__
from ...rigs.findings import InputError
from ...rigs.recipe import Recipe

_PAIRS = {"roles": "ROLE=BONE", "meshes": "MESH=body|prop|out", "bone_map": "FROM=TO"}


def parse_arguments(arguments: Sequence[str]) -> Namespace:
    parser = ArgumentParser(
        prog="pratfall",
        description="Makes a rigged character ready for a ragdoll-heavy game.",
        epilog="Exit status: 0 all passed, 1 a check failed, 2 bad input or usage.",
    )
    parser.add_argument("--version", action="version", version=f"pratfall {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> ArgumentParser:
        added = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        added.add_argument("--json", action="store_true", help="print one JSON document")
        return added

    build = command("build", "build a package for each character")
    build.add_argument("sources", nargs="+", type=Path, metavar="SOURCE")
    build.add_argument("-o", "--out", type=Path, required=True, help="folder for the packages")
    validate = command("validate", "check packages, or characters before a build")
    validate.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    inspect = command("inspect", "list a character's bones, roles, meshes, clips and oddities")
    inspect.add_argument("source", type=Path, metavar="SOURCE")
    transfer = command("transfer", "carry a ragdoll to another model, without reducing it")
    transfer.add_argument("donor", type=Path, metavar="FROM", help="a .pratfall or a .blend")
    transfer.add_argument("target", type=Path, metavar="TARGET")
    transfer.add_argument("-o", "--out", type=Path, required=True, metavar="OUT.blend")
    play = command("play", "try packages in a playground, served on loopback")
    play.add_argument("packages", nargs="+", type=Path, metavar="PACKAGE")
    play.add_argument("--port", type=int, default=0, help="default: any that is free")
    play.add_argument("--no-browser", action="store_true", help="only print the address")
    for reader in (build, validate, inspect, transfer):
        _add_reading(reader)
    for maker in (build, validate):
        _add_steps(maker)
    for sender in (build, validate, transfer):
        _add_pairs(sender, "--map", "bone_map", "in a transfer, send this bone's body to that bone")
    return parser.parse_args(arguments)


def _add_pairs(parser: ArgumentParser, flag: str, setting: str, purpose: str) -> None:
    parser.add_argument(flag, dest=setting, action="append", metavar=_PAIRS[setting], help=purpose)


def _add_reading(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--armature", metavar="NAME", help="which character, where a file holds several")
    add("--add-clips", action="append", metavar="FILE", help="more clips: a file or a folder")
    add("--height", type=float, metavar="METRES", help="scale the character to this height")
    _add_pairs(parser, "--role", "roles", "correct a role that inspect shows")
    _add_pairs(parser, "--mesh", "meshes", "correct what a mesh counts as")


def _add_steps(parser: ArgumentParser) -> None:
    add, usual = parser.add_argument, Recipe()
    add("--bones", type=int, metavar="N", help=f"the most joints, root included ({usual.bones})")
    add("--keep", action="append", metavar="GLOB", help="bones that must stay")
    add("--skeleton", metavar="FILE.pratfall", help="freeze an earlier package's bones and clips")
    add("--fit-clips", action="append", metavar="GLOB", help="the clips that steer the fit (all)")
    add("--humanoid", action="store_const", const=True, help="refit rotations only, for Unity")
    add("--ragdoll", metavar="six|eleven|auto|FILE", help="a layout, or a ragdoll to carry over")
    add("--body", dest="bodies", action="append", metavar="BONE", help="pick the ragdoll's bones")
    add("--feel", metavar="cartoon|realistic|stiff", help=f"how the ragdoll moves ({usual.feel})")
    add("--mass", type=float, metavar="KG", help="the ragdoll's mass (from its volume)")
    add("--face-up", metavar="CLIP", help="a get-up: a clip, a file or FILE#NAME (generated)")
    add("--face-down", metavar="CLIP", help="likewise, from the belly")
    add("--idle", metavar="CLIP", help="the clip that the get-ups end in")
    for flag, purpose in (("get_up", "length of a generated get-up"), ("blend", "blend time")):
        default = getattr(usual, f"{flag}_seconds")
        name = f"--{flag.replace('_', '-')}-seconds"
        add(name, type=float, metavar="S", help=f"{purpose} ({default:g})")
    add("--falls", type=int, metavar="N", help=f"how many falls to check ({usual.falls})")
    add("--seed", type=int, metavar="N", help=f"of those falls ({usual.seed})")
    add("--formats", type=_listed, metavar="glb,fbx", help="the models to write (both)")


def _listed(text: str) -> list[str]:
    return list(dict.fromkeys(item.strip().lower() for item in text.split(",") if item.strip()))


def settings_of(options: Namespace) -> dict[str, Any]:
    """The flags that were given, checked."""
    known = vars(Recipe())
    settings = {k: v for k, v in vars(options).items() if k in known and v is not None}
    for setting in _PAIRS.keys() & settings.keys():
        for pair in settings[setting]:
            if "=" not in pair:
                raise InputError(f'"{pair}" is no pair.', f"Write it as {_PAIRS[setting]}.")
        settings[setting] = dict(pair.split("=", 1) for pair in settings[setting])
    Recipe().updated(settings)
    return settings
