from fourgot.service import run_service
from fourgot_search.main import main

run_service("search-worker", main)
