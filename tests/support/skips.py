"""A pytest plug-in that fails a skip, unless its reason names a word of KTUNE_TEST_MAY_LACK.

`./dev test` lists there what it cannot provide. Without the variable, every skip stands.
"""

import os
import re

import pytest


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    allowed = os.environ.get("KTUNE_TEST_MAY_LACK")
    if report.skipped and allowed is not None and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2]
        if not set(allowed.split()) & set(re.findall(r"[\w-]+", reason.lower())):
            report.outcome = "failed"
            report.longrepr = f"{reason}; but KTUNE_TEST_MAY_LACK allows only [{allowed}]"
    return report


# A whole file is skipped while it is collected.
pytest_make_collect_report = pytest_runtest_makereport
