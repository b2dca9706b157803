"""A SOCKS5 proxy on loopback, which sends every connection to one port on loopback."""

import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress


class _Handler(socketserver.BaseRequestHandler):
    def handle(self):
        client = self.request
        client.recv(257)
        client.sendall(b"\x05\x00")  # No password is needed.
        request = client.recv(262)
        self.server.hosts.append(request[5 : 5 + request[4]].decode())
        with socket.create_connection(("127.0.0.1", self.server.target)) as target, suppress(ConnectionError):
            client.sendall(b"\x05\x00\x00\x01" + bytes(6))
            while data := (source := select.select([client, target], [], [])[0][0]).recv(65536):
                (target if source is client else client).sendall(data)


@contextmanager
def socks_proxy(target):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Handler) as proxy:
        proxy.target, proxy.hosts, proxy.daemon_threads = target, [], True
        threading.Thread(target=proxy.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
