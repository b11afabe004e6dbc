"""Starts the simulated GPU as soon as torch has been imported, so that processes without torch stay quick."""

import os
import sys
from importlib.machinery import PathFinder, SourceFileLoader


class StartingLoader(SourceFileLoader):
    def exec_module(self, module):
        super().exec_module(module)
        import simulated_gpu

        simulated_gpu.start()


class TorchFinder:
    def find_spec(self, name, path=None, target=None):
        if name != "torch":
            return None
        spec = PathFinder.find_spec(name)
        spec.loader = StartingLoader(name, spec.origin)
        return spec


os.environ["PYTORCH_JIT"] = "0"  # it would try to compile our replacements for torch's functions
sys.meta_path.insert(0, TorchFinder())
