"""Quality on public data, and checks of the built product. A plain `pytest` collects none of them.

    pytest tests/quality --data FOLDER [-m 'not slow'] [-rP]

`-rP` shows the figures that the tests print. Absent data or an absent oracle is a failure.
"""

from pathlib import Path

import pytest

from tests.quality.public import PublicData


def pytest_addoption(parser):
    parser.addoption("--data", type=Path, metavar="FOLDER", help="the folder of public data")


def pytest_itemcollected(item):
    item.add_marker("quality")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped:
        report.outcome, report.longrepr = "failed", f"a quality test was skipped: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def data(pytestconfig):
    """`data.path("real/mpg.csv")` is a file, and `data.glob(pattern)` is one or more."""
    folder = pytestconfig.getoption("data")
    if folder is None or not folder.is_dir():
        pytest.fail("this test needs the public data: give its folder with --data", pytrace=False)
    return PublicData(folder)


@pytest.fixture(scope="session")
def battery(data):
    return data.battery()


@pytest.fixture(scope="session")
def mixed(data):
    return data.mixed()


@pytest.fixture(scope="session")
def embeddings(data):
    return data.embeddings()


@pytest.fixture(scope="session")
def watermelon(data):
    return data.watermelon()
