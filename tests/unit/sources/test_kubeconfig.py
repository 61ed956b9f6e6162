"""A kubeconfig is read as kubectl reads it."""

import pytest

from policies.model.values import mark_secret
from policies.sources.kubeconfig import Kubeconfigs

KUBECONFIG = """
current-context: main
preferences: &shared
  server: https://a.example
clusters:
- name: main
  cluster:
    <<: *shared
    insecure-skip-tls-verify: yes
contexts:
- name: main
  context: {cluster: main, namespace: null}
"""


@pytest.mark.parametrize("as_a_file", [True, False])
def test_a_kubeconfig_with_a_merge_key_and_a_null(tmp_path, as_a_file):
    (tmp_path / "config").write_text(KUBECONFIG)
    given = "config" if as_a_file else KUBECONFIG
    context = Kubeconfigs(tmp_path, {}).context({"kubeconfig": given}).value
    assert (context.server, context.namespace) == ("https://a.example", "")
    assert context.cluster["insecure-skip-tls-verify"] is True


@pytest.mark.parametrize(
    ("settings", "flags"),
    [
        ({}, ""),
        ({"context": "main"}, "--context main"),
        ({"kubeconfig": KUBECONFIG}, "--context main"),
        ({"kubeconfig": "own"}, "--kubeconfig FOLDER/own --context main"),
        ({"kubeconfig": mark_secret(KUBECONFIG)}, ""),
        ({"kubeconfig": mark_secret(KUBECONFIG), "context": "main"}, "--context main"),
    ],
)
def test_the_flags_that_point_kubectl_at_the_providers_cluster(tmp_path, settings, flags):
    for name in ("ambient", "own"):
        (tmp_path / name).write_text(KUBECONFIG)
    context = Kubeconfigs(tmp_path, {"KUBECONFIG": "ambient"}).context(settings).value
    assert " ".join(context.kubectl_flags) == flags.replace("FOLDER", str(tmp_path))
