class Ended(Exception):
    """A plugin's process is gone, perhaps through no fault of the code in it."""


class PluginError(Ended):
    """The plugin is at fault. The text starts with its file and, where it is known, the line."""


class Refused(Exception):
    """A fetch or the store did not do what a plugin asked. The plugin is given the text."""
