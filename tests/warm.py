"""Importing torch and fairseq takes longer than most test commands do, so one process imports them and forks for each.

A stand-in on the PATH hands it the command's arguments, folder, environment and streams. The fork then runs the
installed script, which imports the plugin as ever. Tests of start-up, kills and limits run their commands cold.
"""

import json
import os
import socket
import sys
from pathlib import Path

COMMANDS = [f"fairseq-{name}" for name in ("eval-lm", "generate", "interactive", "preprocess", "train", "validate")]
STAND_IN = """#!{python} -IS
import json, os, socket, sys
with socket.socket(socket.AF_UNIX) as server:
    server.connect({address!r})
    socket.send_fds(server, [b"-"], [0, 1, 2])
    server.sendall(json.dumps([[{script!r}, *sys.argv[1:]], os.getcwd(), dict(os.environ)]).encode() + b"\\n")
    sys.exit(int(server.recv(9) or 1))
"""


def listen(folder):
    """Put the stand-ins in the folder, and return the socket that they call."""
    listener, address = socket.socket(socket.AF_UNIX), str(folder / "socket")
    listener.bind(address)
    listener.listen()
    for name in COMMANDS:
        script = str(Path(sys.executable).with_name(name))
        (folder / name).write_text(STAND_IN.format(python=sys.executable, address=address, script=script))
        (folder / name).chmod(0o700)
    return listener


def next_command(listener):
    """Returns only in a fork, which has become the caller's command."""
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


if __name__ == "__main__":
    import gc
    import logging
    import runpy

    import fairseq  # noqa: F401
    import torch._dynamo  # noqa: F401 (torch's optimisers import it)

    gc.freeze()
    sys.argv, directory, environment = next_command(socket.socket(fileno=int(sys.argv[1])))
    os.chdir(directory)
    os.environ.clear()
    os.environ.update(environment)
    if sys.argv[0].endswith("-train"):  # it alone sets up its log before importing fairseq does
        logging.root.handlers.clear()
    runpy.run_path(sys.argv[0], run_name="__main__")
