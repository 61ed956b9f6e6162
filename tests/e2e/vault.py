"""A Vault on loopback that holds the key of the cases' stacks.

A passphrase costs each run of the CLI a million hashes, up to a quarter of the run's time.
"""

import contextlib
import secrets
import subprocess

from tools import toolbox

from .cluster import reserved_port, wait_for

SECRETS_PROVIDER = "hashivault://stacks"


@contextlib.contextmanager
def started(folder):
    """Yields the environment with which the CLI reaches it."""
    address, token = f"127.0.0.1:{reserved_port()}", secrets.token_hex(16)
    vault = toolbox.program("vault")
    env = {"HOME": str(folder), "VAULT_ADDR": f"http://{address}", "VAULT_TOKEN": token}
    serve = ["server", "-dev", f"-dev-listen-address={address}", f"-dev-root-token-id={token}"]

    def has_transit():
        assert server.poll() is None, (folder / "vault.log").read_text()[-2000:]
        enable = [vault, "secrets", "enable", "transit"]
        return subprocess.run(enable, env=env, capture_output=True).returncode == 0

    with (
        (folder / "vault.log").open("wb") as log,
        subprocess.Popen([vault, *serve], env=env, stdout=log, stderr=log) as server,
    ):
        try:
            wait_for(has_transit, "Vault")
            yield {"VAULT_SERVER_URL": env["VAULT_ADDR"], "VAULT_SERVER_TOKEN": token}
        finally:
            server.kill()
