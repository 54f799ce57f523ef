import os

import pytest
from hypothesis import HealthCheck, settings
from support.helpers import import_or_skip

import urnkit
from urnkit._samplers import SAMPLER_CLASSES

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_report_header():
    return f"urnkit: {'compiled' if urnkit.COMPILED else 'pure'} build, at {urnkit.__path__[0]}"


def pytest_configure():
    build = os.environ.get("URNKIT_BUILD", "auto")
    is_demanded = build != "auto" or os.environ.get("URNKIT_REQUIRE") == "all"
    if is_demanded and (build != "pure") != urnkit.COMPILED:
        raise pytest.UsageError(f"URNKIT_BUILD is {build}, but COMPILED is {urnkit.COMPILED}")


@pytest.fixture(params=SAMPLER_CLASSES)
def method(request):
    return request.param


@pytest.fixture
def torch():
    return import_or_skip("torch")
