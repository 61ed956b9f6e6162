"""The requests that the pack sends to its copy of the provider plugin."""

from policies.model.values import mark_secret
from policies.sources.plugin import _configure_request


def test_the_config_is_sent_in_both_forms_that_a_provider_may_read():
    given = {"kubeconfig": mark_secret("text"), "enablePatchForce": True, "context": None}
    request = _configure_request({**given, "__internal": {}})
    wanted = {"kubeconfig": "text", "enablePatchForce": "true"}
    for key, text in wanted.items():
        assert request.args[key] == request.variables[f"kubernetes:config:{key}"] == text
    assert {"context", "__internal"}.isdisjoint(request.args)
