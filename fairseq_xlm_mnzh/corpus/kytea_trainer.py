"""train-kytea, made from the wheel, which has the library but not the program.

It runs in a process of its own, since KyTea answers any fault by ending the process.
"""

import ctypes
import sys

from ..text.tokenising.segmenters import import_kytea

# KyteaConfig::parseTrainCommandLine(int, const char**), which the Python binding leaves out.
_PARSE_OPTIONS = "_ZN5kytea11KyteaConfig21parseTrainCommandLineEiPPKc"


def main(options: list[str]) -> None:
    binding = import_kytea()
    kytea = binding.Kytea()
    parse = getattr(ctypes.CDLL(binding._Mykytea.__file__), _PARSE_OPTIONS)
    parse.restype = None
    arguments = (ctypes.c_char_p * (len(options) + 2))(b"train-kytea", *map(str.encode, options), None)
    parse(ctypes.c_void_p(int(kytea.getConfig())), len(options) + 1, arguments)
    kytea.trainAll()


if __name__ == "__main__":
    main(sys.argv[1:])
