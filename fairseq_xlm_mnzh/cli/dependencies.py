"""The packages that an installation for translating leaves out, and the message for a command that needs one."""

import shlex
import sys
from importlib.util import find_spec

from ..errors import UserError

# These are in pyproject.toml and not in requirements-translate.txt. Each is imported by its own name.
NOT_FOR_TRANSLATING = ("fairseq", "gensim", "jinja2", "matplotlib", "sacrebleu", "scipy", "tabulate")


def require(package: str) -> None:
    """Raise a UserError unless the package is installed. This does not import it."""
    if find_spec(package) is None:
        raise UserError(how_to_install(package))


def require_all() -> None:
    """Raise a UserError unless every package for training and scoring is installed."""
    for package in NOT_FOR_TRANSLATING:
        require(package)


def how_to_install(package: str) -> str:
    """Return the message that names a missing package, and says how to complete the installation."""
    pip = f"{shlex.quote(sys.executable)} -m pip"
    return (
        f"This command needs {package}, which is not installed. To install all that training needs, run this in "
        f"the folder of the project's source, with a C++ compiler at hand: {pip} install 'pip<24.1' && {pip} install ."
    )
