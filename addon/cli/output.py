"""What the commands print: lines for people, or one JSON document."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TextIO

from ...rigs.findings import Finding, InputError

PASSED, FAILED, BAD_INPUT = 0, 1, 2


class Output:
    def __init__(self, stream: TextIO, as_json: bool) -> None:
        self.stream, self.as_json = stream, as_json

    def say(self, line: str = "") -> None:
        if not self.as_json:
            print(line, file=self.stream, flush=True)

    def table(self, title: str, rows: Sequence[Sequence[str]]) -> None:
        self.say(f"{title}:")
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            cells = (cell.ljust(width) for cell, width in zip(row, widths, strict=True))
            self.say(f"  {'  '.join(cells)}".rstrip())

    def findings(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            self.say(f"  {finding.severity} [{finding.code}] {finding.message} {finding.fix}")

    def refuse(self, error: InputError) -> None:
        print(f"pratfall: {error}", file=sys.stderr, flush=True)

    @staticmethod
    def describe(error: InputError) -> dict[str, str]:
        return {"file": error.file, "cause": error.cause, "remedy": error.remedy}

    def finish(self, document: Mapping[str, Any]) -> None:
        if self.as_json:
            print(json.dumps(document, indent=2), file=self.stream, flush=True)
