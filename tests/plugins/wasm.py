"""Building the worked example, as `4got plugin new --language wasm` lays it out."""

import subprocess
from pathlib import Path

from fourgot_plugins.authoring.creating import create_plugin
from tests.harness.support import program


def build_wasm(data, name, source=None):
    """With `source`, that is built in place of the example's own plugin.ts."""
    project = create_plugin(data, name, "wasm")
    (project / "node_modules").symlink_to(Path(program("asc")).parent.parent)
    if source:
        (project / "plugin.ts").write_text(source.read_text())
    quickly = ["--", "--optimizeLevel", "0"] if source else []
    subprocess.run(["npm", "run", "--silent", "build", *quickly], cwd=project, check=True)
    return project.with_suffix(".wasm")
