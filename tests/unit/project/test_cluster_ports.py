import socket

from tests.e2e.support.cluster import reserved_port


def test_clusters_that_start_together_never_share_a_port():
    # Ports that were merely free would repeat dozens of times among so many.
    ports = [reserved_port() for _ in range(1000)]
    assert len(set(ports)) == len(ports)


def test_a_server_can_listen_on_a_reserved_port():
    port = reserved_port()
    with socket.create_server(("127.0.0.1", port)) as server:
        assert server.getsockname()[1] == port
