"""Adds two things to the wheel: the recipes, and a .pth file that mends fairseq before its own commands import it."""

import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

# The guard keeps Python quiet if an editable checkout has been moved or deleted.
START_UP_LINE = (
    "import importlib.util; importlib.util.find_spec('fairseq_xlm_mnzh') and __import__('fairseq_xlm_mnzh')\n"
)


class BuildWithExtraFiles(build_py):
    """The usual build, with the files that do not lie in the package's folder."""

    def run(self) -> None:
        super().run()
        if self.editable_mode:
            # An editable wheel ignores build_lib and is packed from install_lib. It uses the checkout's recipes.
            write_start_up_file(Path(self.get_finalized_command("install").install_lib))
        else:
            write_start_up_file(Path(self.build_lib))
            copy_recipes(Path(self.build_lib, "fairseq_xlm_mnzh", "recipes"))


def write_start_up_file(root: Path) -> None:
    root.mkdir(parents=True, exist_ok=True)
    # Python reads .pth files in name order, and this one must follow setuptools' __editable__ file.
    (root / "fairseq_xlm_mnzh_compat.pth").write_text(START_UP_LINE, encoding="utf-8")


def copy_recipes(target: Path) -> None:
    if target.exists():  # an earlier build may have left a recipe that has since been removed
        shutil.rmtree(target)
    shutil.copytree("recipes", target, ignore=shutil.ignore_patterns("__pycache__"))


setup(cmdclass={"build_py": BuildWithExtraFiles})
