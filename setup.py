"""Puts a .pth file in the wheel, so that compat/ is in place before fairseq's own commands import fairseq."""

from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

# The guard keeps Python quiet if an editable checkout has been moved or deleted.
START_UP_LINE = (
    "import importlib.util; importlib.util.find_spec('fairseq_xlm_mnzh') and __import__('fairseq_xlm_mnzh')\n"
)


class BuildWithStartUpFile(build_py):
    def run(self) -> None:
        super().run()
        # An editable wheel ignores build_lib and is packed from install_lib.
        root = self.get_finalized_command("install").install_lib if self.editable_mode else self.build_lib
        Path(root).mkdir(parents=True, exist_ok=True)
        # Python reads .pth files in name order, and this one must follow setuptools' __editable__ file.
        Path(root, "fairseq_xlm_mnzh_compat.pth").write_text(START_UP_LINE, encoding="utf-8")


setup(cmdclass={"build_py": BuildWithStartUpFile})
