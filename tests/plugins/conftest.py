import pytest

from tests.harness import Cluster, Web
from tests.plugins.support import SECRET, connected


@pytest.fixture(scope="package")
def site():
    """The one address that the runner may fetch from."""
    with Web() as server:
        yield server


@pytest.fixture(scope="package")
def allowing_site(site):
    return f'fetch {{ allow "{site.address}" "localhost:{site.address.rpartition(":")[2]}"; }}'


@pytest.fixture(scope="package")
def cluster(allowing_site):
    """The gateway is there for the store."""
    env = {"MODEL_KEY": "sk-not-for-lua", "PLUGIN_TOKEN": SECRET}
    with Cluster(["plugin-runner", "gateway"], allowing_site, env=env) as started:
        yield started


@pytest.fixture
async def runners(cluster, allowing_site):
    async with connected(cluster, allowing_site) as caller:
        yield caller
