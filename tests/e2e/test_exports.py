"""The harness on a real export."""

import json

import pulumi
import pytest

from policies.testing import UnseenWarning

from .support.entry_point import declare


def everyday(s):
    key = s.secret(pulumi.Output.secret("password"))
    s.stateful_set(env=key.metadata.name)
    s.claim(name=None, storage_class=s.edit("fast", "fast", "slow"))
    s.release(version=s.edit("1.0.0", "1.1.0", "1.0.0"))


@pytest.mark.ci
def test_the_harness_takes_a_real_export_without_its_secrets(begin, k8s_guard, tmp_path):
    stack = begin(everyday)
    (tmp_path / "export.json").write_text(json.dumps(stack.state()))
    k8s_guard.deploy(tmp_path / "export.json")

    def propose(stage):
        return k8s_guard.propose(lambda: declare(stack.workspace.env | stack.at(stage)))

    assert propose(0).passed
    with pytest.warns(UnseenWarning, match="was not rendered"):
        assert not propose(1).blocked
    (approval,) = propose(2).approval_ids
    assert f"approve-{approval}" in stack.run(2, "preview").output
