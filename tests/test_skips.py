"""In CI, no test of this suite can be skipped unless it needs a real GPU."""

import os
import sys

import failing_skips
from running import COLD, REPOSITORY, run

SKIPPING_TESTS = """
import pytest

def test_browser():
    pytest.skip("needs Chromium")

@pytest.mark.skipif(True, reason="needs a package")
def test_package(): ...

@pytest.mark.xfail
def test_known_fault():
    raise ValueError

@pytest.mark.skipif(True, reason="needs a real GPU")
def test_gpu(): ...
"""


def test_the_rule_is_on_exactly_in_ci(pytestconfig):
    assert pytestconfig.pluginmanager.is_registered(failing_skips) == (os.environ.get("CI") == "true")


def test_every_kind_of_skip_fails_but_that_for_a_gpu(tmp_path):
    (tmp_path / "test_some.py").write_text(SKIPPING_TESTS)
    (tmp_path / "test_whole_file.py").write_text("import pytest\npytest.importorskip('a_missing_package')\n")
    environment = {**COLD, "PYTHONPATH": str(REPOSITORY / "tests/support"), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", "-p", "failing_skips", "--continue-on-collection-errors"]
    result = run(*command, cwd=tmp_path, env=environment, check=False)
    assert result.returncode == 1
    assert "2 failed, 1 skipped, 2 errors" in result.stdout
    assert "needs Chromium" in result.stdout
