import re
import sys
import unittest

from support import DEPLOY, run


class Sources(unittest.TestCase):
    def test_shellcheck(self) -> None:
        run("shellcheck", DEPLOY / "check", DEPLOY / "compose/make-secrets")

    def test_the_image_is_built_on_the_debian_that_it_runs_on(self) -> None:
        build, runtime = re.findall(r"^FROM (\S+)", (DEPLOY / "Dockerfile").read_text(), re.MULTILINE)
        release = {"trixie": 13, "forky": 14}[build.rpartition("-")[2]]
        self.assertIn(f"debian{release}:", runtime)

    def test_ruff(self) -> None:
        run(sys.executable, "-m", "ruff", "check", "--no-cache", ".")
        run(sys.executable, "-m", "ruff", "format", "--no-cache", "--diff", ".")

    def test_mypy(self) -> None:
        run(sys.executable, "-m", "mypy", "--strict", ".")
