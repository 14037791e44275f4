"""Opens a server's port, or says in one line why it cannot."""

import errno
import socket


def listener(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host.strip("[]"), port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise OSError(f"Port {port} is in use. Choose another with --port.") from error
        raise OSError(f"Cannot listen there. Check --host and --port: {error}") from error
