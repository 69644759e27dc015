from fourgot.service.lifecycle import run_service
from fourgot_mcp.main import main

run_service("mcp-bridge", main)
