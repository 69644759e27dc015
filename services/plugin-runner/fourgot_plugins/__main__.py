from fourgot.service.lifecycle import run_service
from fourgot_plugins.main import main

run_service("plugin-runner", main)
