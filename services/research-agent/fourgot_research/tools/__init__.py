"""The agent's own tools. Each file here holds one, under the file's name."""

import importlib
import pkgutil

from fourgot_research.tool import Tool

BUILT_IN: dict[str, Tool] = {
    module.name: getattr(importlib.import_module(f"{__name__}.{module.name}"), module.name)
    for module in pkgutil.iter_modules(__path__)
}
