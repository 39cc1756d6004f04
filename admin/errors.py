"""The error that the CLI reports without a traceback."""


class StartupError(Exception):
    """The environment prevents a command from running. The message is one sentence for the owner."""
