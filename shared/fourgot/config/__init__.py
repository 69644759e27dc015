"""Settings: KDL files in the data folder, read into typed structs."""

from fourgot.config.load import Config, load_config

__all__ = ["Config", "load_config"]
