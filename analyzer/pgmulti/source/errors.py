class InputError(Exception):
    """The run cannot go on. The message is one line that names the cause and the place."""
