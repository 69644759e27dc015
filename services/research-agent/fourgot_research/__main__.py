from fourgot.service.lifecycle import run_service
from fourgot_research.main import main

run_service("research-agent", main)
