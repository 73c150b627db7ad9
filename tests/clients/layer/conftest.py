import os

import pytest

pytest_plugins = ["command_line"]


@pytest.fixture(autouse=True)
def plain_build():
    if "ASAN_OPTIONS" in os.environ:
        pytest.skip("a layer with the sanitizer cannot be loaded into programs without it")


@pytest.fixture(scope="session", autouse=True)
def own_driver_cache(tmp_path_factory):
    """The programs share PoCL's cache, and PyOpenCL keeps none."""
    os.environ["POCL_CACHE_DIR"] = str(tmp_path_factory.mktemp("pocl"))
    os.environ["PYOPENCL_NO_CACHE"] = "1"
