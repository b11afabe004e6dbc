"""Defines the exception for mistakes that the user can mend."""


class UserError(Exception):
    """An error in the user's input or options.

    Its message names the place and the remedy, and commands show it with no traceback.
    """
