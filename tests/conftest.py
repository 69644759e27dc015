import gc

import pytest
from hypothesis import HealthCheck, settings

from fourgot.bus import Bus
from tests.harness import RedisServer, Web, program

# Seeded and quick: a failure must repeat, and a busy machine must not cause one.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

QUIET_CHROMIUM = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]

# Workers take files in this order, so that none is left with a long one while the others are idle.
SLOWEST_FIRST = ("system", "gateway", "plugins", "cli", "bridge", "research")


def pytest_collection_modifyitems(items):
    places = {folder: place for place, folder in enumerate(SLOWEST_FIRST)}
    items.sort(key=lambda item: places.get(item.path.parent.name, len(places)))
    gc.freeze()  # or each full collection would go through all that the tests have imported


@pytest.fixture(scope="module")
def web():
    with Web() as server:
        yield server


@pytest.fixture
def redis_server():
    with RedisServer() as server:
        yield server


@pytest.fixture
async def bus(redis_server):
    async with Bus(redis_server.url) as connected:
        yield connected


@pytest.fixture(scope="module")
def browser():
    """Playwright holds this thread's event loop, so a module that uses it has only synchronous tests."""
    from playwright.sync_api import sync_playwright

    # The shell is the same engine without the browser's own interface, which takes a second for each context.
    chromium = program("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=QUIET_CHROMIUM)
        yield launched
        launched.close()


@pytest.fixture
def page(browser):
    context = browser.new_context()
    yield context.new_page()
    context.close()
