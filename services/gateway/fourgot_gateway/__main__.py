from fourgot.service.lifecycle import run_service
from fourgot_gateway.main import main

run_service("gateway", main)
