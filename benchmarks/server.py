"""A demo in a process of its own, for the benchmark and the tests."""

import os
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any


@contextmanager
def serving(command: Sequence[Any], **options: Any) -> Iterator[tuple[str, subprocess.Popen]]:
    """Start `command` on a free loopback port, and yield its URL once it listens. `options` go to `Popen`."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    environment = options.pop("env", os.environ) | {"GRADIO_SERVER_PORT": str(port)}
    with subprocess.Popen(list(map(str, command)), env=environment, **options) as process:
        try:
            while process.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.05)
            else:
                raise RuntimeError(f"The demo ended with status {process.returncode}.")
            yield f"http://127.0.0.1:{port}", process
        finally:
            process.kill()
