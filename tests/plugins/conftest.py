import pytest

from tests.harness import Cluster, Web
from tests.plugins.support import connected


@pytest.fixture(scope="package")
def site():
    """The one address that the runner may fetch from."""
    with Web() as server:
        yield server


@pytest.fixture(scope="package")
def cluster(site):
    settings = f'fetch {{ allow "{site.address}" "localhost:{site.address.rpartition(":")[2]}"; }}'
    with Cluster(["plugin-runner"], settings, env={"MODEL_KEY": "sk-not-for-lua"}) as started:
        yield started


@pytest.fixture
async def runners(cluster):
    async with connected(cluster) as caller:
        yield caller
