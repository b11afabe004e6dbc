"""Stands in for the program train-kytea, since KyTea's wheel has only the library.

It is run in a process of its own, because KyTea answers any fault by ending the process.
"""

import ctypes
import sys

from ..text.tokenising.segmenters import import_kytea

# KyteaConfig::parseTrainCommandLine(int, const char**), which the Python binding leaves out.
_PARSE_OPTIONS = "_ZN5kytea11KyteaConfig21parseTrainCommandLineEiPPKc"


def main(options: list[str]) -> None:
    """Train a model, given train-kytea's command-line options."""
    binding = import_kytea()
    kytea = binding.Kytea()
    parse = getattr(ctypes.CDLL(binding._Mykytea.__file__), _PARSE_OPTIONS)
    parse.restype = None
    words = [b"train-kytea", *(option.encode() for option in options)]
    argv = (ctypes.c_char_p * (len(words) + 1))(*words, None)  # in C the list ends with a null pointer
    config = ctypes.c_void_p(int(kytea.getConfig()))  # the object whose method is called
    parse(config, len(words), argv)
    kytea.trainAll()


if __name__ == "__main__":
    main(sys.argv[1:])
