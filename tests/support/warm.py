"""A server that imports torch and fairseq once, which takes longer than most test commands do, and forks for each.

A stand-in on the PATH hands it the command's arguments, folder, environment and streams. The fork then runs the
installed script, which imports the plugin as ever. Tests of start-up, signals and limits run their commands cold.
"""

import gc
import json
import logging
import os
import runpy
import socket
import sys
from pathlib import Path

import simulated_gpu

COMMANDS = [f"fairseq-{name}" for name in ("eval-lm", "generate", "interactive", "preprocess", "train", "validate")]
COMMANDS += ["mnzh", "torchrun", "python"]  # recipes run the python beside mnzh
STAND_IN = """#!{python} -IS
import json, os, socket, sys
command = {command!r} + sys.argv[1:]
if command[0] == "-u":
    del command[0]
if command[0].startswith("-") and not " ".join(command).startswith("-m fairseq_cli."):
    os.execv({python!r}, [{python!r}, *sys.argv[1:]])
with socket.socket(socket.AF_UNIX) as server:
    server.connect({address!r})
    socket.send_fds(server, [b"-"], [0, 1, 2])
    server.sendall(json.dumps([command, os.getcwd(), dict(os.environ)]).encode() + b"\\n")
    sys.exit(int(server.recv(9) or 1))
"""
# Importing fairseq sets up the log. These commands do that before they import it, or never import it.
WITH_OWN_LOG = ("fairseq-train", "mnzh", "torchrun")


def listen(folder):
    """Put the stand-ins in the folder, and return the socket that they call."""
    listener, address = socket.socket(socket.AF_UNIX), str(folder / "socket")
    listener.bind(address)
    listener.listen()
    for name in COMMANDS:
        command = [] if name == "python" else [str(Path(sys.executable).with_name(name))]
        (folder / name).write_text(STAND_IN.format(python=sys.executable, address=address, command=command))
        (folder / name).chmod(0o700)
    return listener


def next_command(listener):
    """Serve callers for ever. This returns only in a fork, with the command, folder and environment to run."""
    while True:
        caller, _ = listener.accept()
        if os.fork():
            caller.close()
            continue
        if command := os.fork():
            caller.sendall(b"%d" % os.waitstatus_to_exitcode(os.waitpid(command, 0)[1]))
            os._exit(0)
        for number, stream in enumerate(socket.recv_fds(caller, 1, 3)[1]):
            os.dup2(stream, number)
        return json.loads(caller.makefile().readline())


def run_as_python(command):
    if command[0] == "-m":
        sys.argv, sys.path[0] = command[1:], str(Path.cwd())
        runpy.run_module(command[1], run_name="__main__", alter_sys=True)
        return
    script = Path(command[0])
    if script.name in WITH_OWN_LOG:
        logging.root.handlers.clear()
        logging.root.setLevel(logging.WARNING)
    sys.argv, sys.path[0] = command, str(script.parent)
    runpy.run_path(command[0], run_name="__main__")


if __name__ == "__main__":
    import fairseq  # noqa: F401
    import sacrebleu  # noqa: F401
    import torch._dynamo  # noqa: F401 (torch's optimisers import it)

    gc.freeze()
    listener = socket.socket(fileno=int(sys.argv[1]))
    sys.executable = str(Path(listener.getsockname()).with_name("python"))  # for what the commands start themselves
    command, directory, environment = next_command(listener)
    os.chdir(directory)
    os.environ.clear()
    os.environ.update(environment)
    sys.path += filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))
    simulated_gpu.start()
    run_as_python(command)
