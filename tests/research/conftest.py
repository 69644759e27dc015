import pytest

from tests.harness import Web
from tests.research.lab import Lab


@pytest.fixture(scope="package")
def shared_lab():
    settings = 'api-key env="LAB_KEY"; extra-body r#"{"top_k": 5}"#; context-tokens 200000;'
    with Web() as web, Lab(web, settings, ["plugin-runner"], env={"LAB_KEY": "sk-lab-secret"}) as running:
        yield running


@pytest.fixture
def lab(shared_lab):
    return shared_lab.reset()
