"""What the library hands back: warnings, scores and pages."""

import html
import inspect
import json
import warnings
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, TypeVar

from . import _core
from ._sides import WEIGHT_PLACEHOLDER

_T = TypeVar("_T")

# JSON has no such numbers, so the library writes them as texts.
_NOT_FINITE = ("nan", "inf", "-inf")
# Under these keys, "nan" or "inf" is the user's own text, such as a column's name.
_TEXTS = {"name", "label", "labels", "value", "classes", "target", "targets", "features", "text"}


def warn(message: str) -> None:
    """Gives a warning that points at the first caller outside this package."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, stacklevel=level)


def heeded(answer: tuple[_T, list[str]]) -> _T:
    """The result of a call of the library, whose notes become warnings."""
    result, notes = answer
    for note in notes:
        # A caller who has just passed sample_weight need not be told that it is used.
        if note != f'the scores are weighted by "{WEIGHT_PLACEHOLDER}"':
            warn(note)
    return result


def with_numbers(value: Any, key: str = "") -> Any:
    """Parsed JSON, with floats for the numbers that are not finite."""
    if isinstance(value, dict):
        return {name: with_numbers(each, name) for name, each in value.items()}
    if isinstance(value, list):
        return [with_numbers(each, key) for each in value]
    return float(value) if value in _NOT_FINITE and key not in _TEXTS else value


class Result(dict[str, Any]):
    """What a command of the tool writes with `--json`. It prints as the command does without."""

    def __init__(self, as_json: str, text: str) -> None:
        super().__init__(with_numbers(json.loads(as_json)))
        self._text = text

    def __str__(self) -> str:
        return self._text

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self._text)


@dataclass(frozen=True)
class Report:
    """Scores, and one page with their plots. A notebook shows the page."""

    scores: Result
    html: str = field(repr=False)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the page. A file that holds something else is not replaced."""
        _core.save_report(self.html, path)

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles from the notebook's.
        return f'<iframe sandbox srcdoc="{html.escape(self.html)}" style="width:100%;height:50em;border:0"></iframe>'
