"""The report of a build, for programs and for people."""

from .data import report_json
from .page import report_html
from .thumbnail import thumbnail_png

__all__ = ["report_html", "report_json", "thumbnail_png"]
