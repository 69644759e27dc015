"""What two or more of 4got's services need: messages, the bus, configuration, storage and safe HTTP."""

__version__ = "0.3.0"
