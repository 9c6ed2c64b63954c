import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import pytest

# Before bpy is imported, so that no test sees or changes the user's own Blender profile.
os.environ["BLENDER_USER_RESOURCES"] = tempfile.mkdtemp(prefix="pratfall-profile-")

ROOT = Path(__file__).parent.parent
SAMPLES = {
    path.stem: path
    for path in sorted(ROOT.glob("samples/*.*"))
    if path.suffix in (".blend", ".fbx", ".glb")
}
REAL_CHARACTERS = [
    *("gdquest_mannequiny", "kaykit_knight", "m2m_horse", "m2m_human", "m2m_human_control_rig"),
    *("m2m_kaiju", "quaternius_alien", "quaternius_knight_ik", "quaternius_trex"),
    *("quaternius_ual", "quaternius_woman", "robot_expressive"),
]
EVERY_CHARACTER = [*SAMPLES, *REAL_CHARACTERS]


def folder_from(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} does not name a folder")
    return Path(os.environ[variable])


def need(program, found):
    """Skips without an outside program, except in CI, which must have them all."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")


def source_of(name):
    return SAMPLES.get(name) or next(folder_from("PRATFALL_CHARACTERS").glob(f"{name}.*"))


def run_pratfall(*arguments, **options):
    command = [sys.executable, "-m", "pratfall", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=900, **options)


@pytest.fixture(scope="session")
def character():
    """name -> the Character of a sample or a real character, read once."""
    from pratfall.addon.loading import load_character
    from pratfall.rigs.recipe import Recipe

    return cache(lambda name: load_character(source_of(name), Recipe())[0])


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """name -> (the package's folder, the Result) of a build with defaults, made once."""
    from pratfall.addon.tasks import build

    out = tmp_path_factory.mktemp("packages")
    return cache(lambda name: (out / name, build(source_of(name), out / name, {})))


@pytest.fixture
def empty_scene():
    import bpy

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return bpy.context.scene


def pytest_sessionfinish(session, exitstatus):
    session.config.exit_status = int(exitstatus)


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    # Some versions of bpy crash or hang as the interpreter exits.
    if "bpy" in sys.modules and hasattr(config, "exit_status"):
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(config.exit_status)
