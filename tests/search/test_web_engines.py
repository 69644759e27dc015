from tests.search.captures import check_capture


def test_mwmbl_joins_its_highlighted_parts():
    results = check_capture("mwmbl", "mwmbl/results.json")
    assert results[1].snippet.startswith("Tokio is a runtime for writing reliable")
