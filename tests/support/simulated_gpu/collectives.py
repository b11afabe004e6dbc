"""NCCL's collectives, which take tensors on the card alone, run by gloo."""

from torch import distributed

from .tensors import GpuTensor


def _on_the_card(collective):
    def call(tensor, *args, **kwargs):
        if not isinstance(tensor, GpuTensor):
            raise RuntimeError("No backend type associated with device type cpu")
        return collective(tensor.held, *args, **kwargs)

    return call


def install():
    start = distributed.init_process_group

    def start_gloo(backend, **options):
        assert backend == "nccl"
        start("gloo", **options)
        distributed.get_backend = lambda group=None: backend
        distributed.all_reduce = _on_the_card(distributed.all_reduce)
        distributed.broadcast = _on_the_card(distributed.broadcast)
        distributed.barrier = lambda group=None: distributed.monitored_barrier(group)

    distributed.init_process_group = start_gloo
