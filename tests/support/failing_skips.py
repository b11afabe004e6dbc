"""A pytest plugin that turns a skip into a failure. conftest.py turns it on in CI.

A missing browser, package or public model would otherwise pass unnoticed. Only a test that needs a real GPU may skip.
"""

import pytest

NEEDS_A_GPU = "needs a real GPU"


def _fail_if_skipped(report):
    if not report.skipped:
        return
    # pytest reports an expected failure as a skip too, with its reason in another place.
    reason = vars(report).pop("wasxfail") if hasattr(report, "wasxfail") else report.longrepr[2]
    if not reason.endswith(NEEDS_A_GPU):
        report.outcome = "failed"
        report.longrepr = f"In CI, a test may be skipped only if it {NEEDS_A_GPU}. {reason}"


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    report = yield
    _fail_if_skipped(report)
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    """Catch a whole file that is skipped, as by `pytest.importorskip`."""
    report = yield
    _fail_if_skipped(report)
    return report
