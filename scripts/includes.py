"""Checks that includes point one way, by the first table of docs/architecture.md.

Usage: includes.py [ROOT]

A file may include those of its own part and of parts at lower levels. A public header belongs to the part that
the table gives it, and may include only public headers and the standard library's. The tool is a client: besides its
own files, it may include only public headers and those of the lowest level.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

TABLE = "docs/architecture.md"
INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)[>"]')
CLIENT = "src/cli"
STANDARD = re.compile(r"[a-z_]+")


@dataclass(frozen=True)
class Part:
    name: str
    level: int


def read_parts(root: Path) -> dict[Path, Part]:
    """The part of each folder and of each public header."""
    table = re.search(r"^\|[-|]+\n((?:\|.*\n)+)", (root / TABLE).read_text(encoding="utf-8"), re.MULTILINE)
    parts: dict[Path, Part] = {}
    for row in table[1].splitlines() if table else []:
        level, folder, _, headers = (cell.strip() for cell in row.strip("|").split("|"))
        part = Part(folder.strip("`"), int(level))
        parts[root / part.name] = part
        for name in re.findall(r"`([^`]+)`", headers):
            parts[root / "include/mixden" / (name if name.endswith("/") else f"{name}.hpp")] = part
    return parts


def part_of(file: Path, parts: dict[Path, Part]) -> Part | None:
    return next((parts[path] for path in (file, *file.parents) if path in parts), None)


def find(name: str, source: Path, root: Path) -> Path | None:
    """The project's file that an include names, if it names one."""
    candidates = ((folder / name).resolve() for folder in (source.parent, root / "include", root / "src", root))
    return next((path for path in candidates if path.is_file()), None)


def check_file(source: Path, own: Part, parts: dict[Path, Part], root: Path) -> Iterator[str]:
    public = root / "include"
    for number, line in enumerate(source.read_text(encoding="utf-8").splitlines(), 1):
        if not (match := INCLUDE.match(line)):
            continue
        bracket, name = match.groups()
        place = f"{source.relative_to(root)}:{number}"
        target = find(name, source, root)
        is_allowed_in_public = target.is_relative_to(public) if target else bracket == "<" and STANDARD.fullmatch(name)
        if source.is_relative_to(public) and not is_allowed_in_public:
            yield f"{place}: a public header includes {name}, which is neither public nor standard"
        elif target:
            other = part_of(target, parts)
            if other != own and not (other and other.level < own.level):
                owner = other.name if other else "no part"
                yield f"{place}: {own.name} includes {name} of {owner}, which is not below it"
            elif own.name == CLIENT and other and 1 < other.level < own.level and not target.is_relative_to(public):
                yield f"{place}: {own.name} includes {name}, which is private to {other.name}"


def problems(root: Path) -> Iterator[str]:
    parts = read_parts(root)
    yield from (f"{TABLE}: there is no {path.relative_to(root)}" for path in parts if not path.exists())
    folders = {"include", "src"} | {part.name.split("/")[0] for part in parts.values()}
    for source in sorted(path for folder in folders for path in (root / folder).rglob("*.[ch]pp")):
        if own := part_of(source, parts):
            yield from check_file(source, own, parts, root)
        else:
            yield f"{source.relative_to(root)}: the table in {TABLE} gives it no part"


def main(root: str = str(Path(__file__).parent.parent)) -> int:
    found = list(problems(Path(root).resolve()))
    for problem in found:
        print(problem, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
