import json
import logging

from fourgot.config.values import Secret
from fourgot.service.logs import Formatter, printable, request_id


def test_a_line_is_json_with_the_request_id_and_no_secret_or_exception_text():
    key = Secret("sk-very-secret").reveal()
    try:
        raise ValueError("https://upstream.example/?q=private+words")
    except ValueError as error:
        fields = {"msg": f"refused {key}\nforged", "exc_info": (ValueError, error, None), "engine": "bing"}
    token = request_id.set("abc")
    line = Formatter("gateway").format(logging.makeLogRecord(fields | {"levelname": "ERROR"}))
    request_id.reset(token)
    entry = json.loads(line)
    assert entry["message"] == "refused [hidden]\nforged"
    assert (entry["request_id"], entry["engine"], entry["error"]) == ("abc", "bing", "ValueError")
    assert "private" not in line
    assert "\n" not in line


def test_text_for_a_terminal_loses_its_control_characters():
    assert printable("é\x1b[2J\n") == r"é\x1b[2J\n"
