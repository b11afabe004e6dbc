"""The packages that an installation for translating leaves out, and the message for a command that needs one."""

import shlex
import sys
from importlib.util import find_spec

from ..errors import UserError

# These are in pyproject.toml and not in requirements-translate.txt.
NOT_FOR_TRANSLATING = ("fairseq", "gensim", "jinja2", "matplotlib", "protobuf", "sacrebleu", "scipy", "tabulate")
_IMPORTED_AS = {"protobuf": "google"}  # the others are imported by their own names


def package_of(module: str | None) -> str | None:
    """Return the package that brings a module, if it is one of those that translating leaves out."""
    return next((name for name in NOT_FOR_TRANSLATING if module == _IMPORTED_AS.get(name, name)), None)


def require(package: str) -> None:
    """Raise a UserError unless the package is installed. This does not import it."""
    if find_spec(_IMPORTED_AS.get(package, package)) is None:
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
