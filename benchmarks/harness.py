"""Runs commands for the benchmarks, and prints their tables."""

import json
import os
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
SUFFIXES = (".blend", ".fbx", ".glb", ".gltf")


@dataclass(frozen=True)
class Cost:
    seconds: float  # on the clock
    cpu_seconds: float
    mebibytes: float  # the peaks of all its processes, added up


def characters() -> dict[str, Path]:
    """Those in $PRATFALL_CHARACTERS, or else the samples."""
    folder = Path(os.environ.get("PRATFALL_CHARACTERS") or HERE.parent / "samples")
    return {path.stem: path for path in sorted(folder.iterdir()) if path.suffix in SUFFIXES}


def tool(name: str) -> Path | None:
    folder = os.environ.get("PRATFALL_TOOLS")
    return Path(folder, name) if folder else None


def python(*arguments: object) -> list[str]:
    return [sys.executable, *map(str, arguments)]


def build_command(source: Path, out: Path, *flags: object) -> list[str]:
    return python("-m", "pratfall", "build", source, "-o", out, "--force", "--no-recipe", *flags)


def build(source: Path, out: Path, *flags: object) -> tuple[Path, dict[str, Any]]:
    """The GLB, and the report's figures on the reduction."""
    cost_of(build_command(source, out, "--formats", "glb", *flags))
    return out / source.stem / f"{source.stem}.glb", read_report(out / source.stem)


def read_report(package: Path) -> dict[str, Any]:
    return dict(json.loads((package / "report.json").read_text(encoding="utf-8"))["reduction"])


def cost_of(command: Sequence[str]) -> Cost:
    """Status 1 is a build with a failed check, which has still done all its work."""
    start, peaks = time.perf_counter(), defaultdict[int, list[int]](list)
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        _note_peaks(process.pid, peaks)
        time.sleep(0.02)
    seconds, (_, status, usage) = time.perf_counter() - start, ended
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in ((0, 1) if "pratfall" in command else (0,)):
        raise SystemExit(f"This failed with status {process.returncode}: {' '.join(command)}")
    largest = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
    # A process that is seen only in passing is a fork, which shows its parent's memory as its own.
    total = sum(seen[-1] for seen in peaks.values() if len(seen) > 5)
    return Cost(seconds, usage.ru_utime + usage.ru_stime, max(total, largest) / 1024)


def _note_peaks(pid: int, peaks: dict[int, list[int]]) -> None:
    """In KiB, for a process and all below it. Only Linux tells."""
    with suppress(OSError, IndexError):
        status = Path(f"/proc/{pid}/status").read_text()
        peaks[pid].append(int(status.partition("VmHWM:")[2].split()[0]))
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                _note_peaks(int(child), peaks)


def print_table(title: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, each row as soon as it is measured."""
    print(f"\n{title}\n\n| {' | '.join(headings)} |\n|---|{'--:|' * (len(headings) - 1)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
