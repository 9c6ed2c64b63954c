"""Each command, from its flags to its exit status. Blender is loaded only when one runs."""

from argparse import Namespace
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ...rigs.findings import Finding, InputError, passed
from .arguments import settings_of
from .output import BAD_INPUT, FAILED, PASSED, Output

_STATUS = {PASSED: "passed", FAILED: "failed", BAD_INPUT: "bad-input"}


def _each(paths: Iterable[Path], task: Callable[[Path], Sequence[Finding]], output: Output) -> int:
    entries: list[dict[str, Any]] = []
    worst = PASSED
    for path in paths:
        try:
            findings = task(path)
        except InputError as error:
            output.refuse(error)
            status, details = BAD_INPUT, {"error": output.describe(error)}
        else:
            status = PASSED if passed(findings) else FAILED
            details = {"findings": [asdict(finding) for finding in findings]}
            output.say(f"{path}: {_STATUS[status]}")
            output.findings(findings)
        entries.append({"source": str(path), "status": _STATUS[status], **details})
        worst = max(worst, status)
    output.finish({"status": _STATUS[worst], "characters": entries})
    return worst


def build(options: Namespace, output: Output) -> int:
    settings = settings_of(options)
    from .. import tasks

    def task(source: Path) -> Sequence[Finding]:
        return tasks.build(source, options.out / source.stem, settings).findings

    return _each(options.sources, task, output)


def validate(options: Namespace, output: Output) -> int:
    settings = settings_of(options)
    from .. import tasks

    return _each(options.paths, lambda path: tasks.validate(path, settings), output)


def inspect(options: Namespace, output: Output) -> int:
    settings = settings_of(options)
    from .. import inspection

    found = inspection.inspect(options.source, settings)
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
    output.finish(found)
    return PASSED


def transfer(options: Namespace, output: Output) -> int:
    settings = settings_of(options)
    from .. import tasks

    sent = tasks.transfer(options.donor, options.target, options.out, settings)
    status = PASSED if passed(sent.findings) else FAILED
    rows = [(match.source, "->", match.target or "(none)", match.how) for match in sent.bone_map]
    output.table("Bone map", rows)
    output.say(f"{options.out}: {_STATUS[status]}")
    output.findings(sent.findings)
    output.finish(
        {
            "status": _STATUS[status],
            "out": str(options.out),
            "bone_map": [asdict(match) for match in sent.bone_map],
            "findings": [asdict(finding) for finding in sent.findings],
        }
    )
    return status


def play(options: Namespace, output: Output) -> int:
    from contextlib import redirect_stdout

    from .. import play

    with redirect_stdout(output.stream):
        return play.play(options.packages, options.port, not options.no_browser)


COMMANDS = {command.__name__: command for command in (build, validate, inspect, transfer, play)}
