import psutil

from fourgot.config.load import load_config
from fourgot_mcp.doctor import check
from tests.bridge.support import UNRULY, is_running, server
from tests.harness import eventually_async, free_port


async def test_each_server_is_tried_and_each_failure_has_a_fix(tmp_path):
    servers = [
        server("good", UNRULY, 'tools "pid" "visit"'),
        server("slip", UNRULY, 'tools "vist"'),
        server("broken", ["sh", "-c", "echo no licence >&2; exit 3"]),
        server("away", settings=f'url "http://127.0.0.1:{free_port()}/mcp"'),
    ]
    (tmp_path / "4got.kdl").write_text("".join(servers))
    before = set(psutil.Process().children())

    no_model, good, slip, broken, away = [
        diagnostic async for diagnostic in check(load_config(tmp_path), tmp_path)
    ]

    assert no_model.level == "warning" and "`model`" in no_model.fix
    assert good[:3] == ("ok", "MCP server good", "offers pid, visit")
    assert slip.level == "warning" and 'did you mean "visit"?' in slip.detail
    assert (broken.level, broken.detail) == ("failure", "exited with status 3 (no licence)")
    assert str(tmp_path) in broken.fix
    assert away.level == "failure" and "`url`" in away.fix
    await eventually_async(
        lambda: not any(is_running(p.pid) for p in set(psutil.Process().children()) - before)
    )
