"""Runs scripts/includes.py on small trees."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/includes.py"
SOUND = {
    "docs/architecture.md": """
| Level | Folder | Job | Public headers |
|---|---|---|---|
| 1 | `src/low` | | `error` |
| 2 | `src/left` | | `model` |
| 2 | `right` | | |
| 3 | `src/cli` | | |
""",
    "include/mixden/error.hpp": "#include <stdexcept>",
    "include/mixden/model.hpp": '#include "mixden/error.hpp"',
    "src/low/a.hpp": '#include <fmt/core.h>\n#include "mixden/error.hpp"',
    "src/left/b.hpp": '#include "low/a.hpp"\n#include "mixden/model.hpp"',
    "right/c.hpp": '#include "low/a.hpp"',
    "src/cli/d.hpp": '#include "low/a.hpp"\n#include "mixden/model.hpp"',
}


def check(changes: dict[str, str]) -> tuple[int, str]:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in (SOUND | changes).items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        result = subprocess.run([sys.executable, SCRIPT, folder], capture_output=True, text=True)
    return result.returncode, result.stderr


class Includes(unittest.TestCase):
    def test_a_sound_tree_passes(self) -> None:
        self.assertEqual(check({}), (0, ""))

    def test_each_wrong_include_is_named(self) -> None:
        for file, include, phrase in [
            ("src/low/a.hpp", '"left/b.hpp"', "of src/left"),
            ("src/low/a.hpp", '"../left/b.hpp"', "of src/left"),
            ("src/low/a.hpp", "<mixden/model.hpp>", "of src/left"),
            ("src/left/b.hpp", '"right/c.hpp"', "of right"),
            ("src/cli/d.hpp", '"left/b.hpp"', "private to src/left"),
            ("include/mixden/error.hpp", '"mixden/model.hpp"', "of src/left"),
            ("include/mixden/model.hpp", '"low/a.hpp"', "neither public nor standard"),
            ("include/mixden/model.hpp", "<hdf5.h>", "neither public nor standard"),
            ("include/mixden/model.hpp", "<Eigen/Core>", "neither public nor standard"),
        ]:
            with self.subTest(file=file, include=include):
                status, text = check({file: f"\n#include {include}"})
                self.assertEqual(status, 1)
                self.assertRegex(text, f"^{file}:2: .*{phrase}.*\n$")

    def test_a_file_without_a_part_is_named(self) -> None:
        for file in ["include/mixden/new.hpp", "src/new/d.cpp"]:
            self.assertEqual(check({file: ""}), (1, f"{file}: the table in docs/architecture.md gives it no part\n"))


if __name__ == "__main__":
    unittest.main()
