"""Runs clang-tidy on each source file of a build, unless the file passed before and nothing that it reads changed.

Usage: tidy.py BUILD_FOLDER CACHE_FOLDER [PATH_FRAGMENT...]
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

TIDY = "clang-tidy"
# Apache Arrow's macros use __COUNTER__.
FLAGS = ["--quiet", "--extra-arg=-Wno-c2y-extensions"]
ROOT = Path(__file__).resolve().parent.parent


@cache
def digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def files_read(entries: list[dict[str, str]], build: Path) -> dict[Path, list[Path]]:
    """For each source file, all that the compiler reads for it."""
    # The scanner would look for clang's own headers beside the build's compiler, which is another.
    headers = subprocess.check_output(["clang-22", "-print-resource-dir"], text=True).strip()
    flag = f" -resource-dir {shlex.quote(headers)}"
    database = build / "scanned_commands.json"
    database.write_text(json.dumps([entry | {"command": entry["command"] + flag} for entry in entries]))
    command = ["clang-scan-deps", "--format=experimental-full", f"--compilation-database={database}"]
    units = json.loads(subprocess.check_output(command))["translation-units"]
    scans = [scan for unit in units for scan in unit["commands"]]
    return {Path(scan["input-file"]).resolve(): [Path(path) for path in scan["file-deps"]] for scan in scans}


def main(build_folder: str, cache_folder: str, *fragments: str) -> int:
    build, passed = Path(build_folder).resolve(), Path(cache_folder)
    passed.mkdir(parents=True, exist_ok=True)
    settings = subprocess.check_output([TIDY, "--version"]).split(b"Host CPU")[0] + digest(ROOT / ".clang-tidy")
    entries = json.loads((build / "compile_commands.json").read_text())
    reads = files_read(entries, build)

    def check(entry: dict[str, str]) -> bool:
        source = Path(entry["file"]).resolve()
        command = entry["command"].replace(str(ROOT), "").encode()
        marker = passed / hashlib.sha256(b"".join([settings, command, *sorted(map(digest, reads[source]))])).hexdigest()
        if marker.exists():
            return True
        result = subprocess.run([TIDY, *FLAGS, "-p", str(build), str(source)], capture_output=True, text=True)
        if result.returncode == 0:
            marker.touch()
        else:
            print(result.stdout or result.stderr, flush=True)
        return result.returncode == 0

    chosen = [entry for entry in entries if not fragments or any(part in entry["file"] for part in fragments)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(check, chosen))
    print(f"clang-tidy: {sum(results)} of {len(results)} files pass")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 2 else __doc__)
