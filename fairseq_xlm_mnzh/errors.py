"""The one error that is the user's to mend."""


class UserError(Exception):
    """Bad input or options. The message names the place and the remedy, and is shown with no traceback."""
