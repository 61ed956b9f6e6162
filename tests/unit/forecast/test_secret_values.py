"""Secret names and values cause no false finding, and are not printed."""

import pytest

from policies.model.values import ENCRYPTED, mark_secret, merge
from tests.support.builders import (
    FakeCluster,
    claim,
    claim_spec,
    judge,
    live_claim,
    stateful_set,
)


def with_spec(entry, **spec):
    return merge(entry, {"inputs": {"spec": spec}, "outputs": {"spec": spec}})


def test_a_name_that_cannot_be_decrypted_is_no_replacement():
    def named(name):
        metadata = {"metadata": {"name": name}}
        return merge(claim(), {"inputs": metadata, "outputs": metadata})

    report = judge(named(ENCRYPTED), named(mark_secret("orders")))
    assert [(f.policy, f.approval_id) for f in report.findings] == [("setup", None)]


@pytest.mark.parametrize("retention", [{}, {"whenScaled": "Delete"}])
def test_secret_ordinals_are_not_printed(retention):
    before, after = (
        with_spec(stateful_set(retention=retention), ordinals={"start": mark_secret(start)})
        for start in (4700, 9100)
    )
    cluster = FakeCluster(live={"db": with_spec(before, ordinals={"start": 4700})["outputs"]})
    for edited in (after, []):
        report = judge(before, edited, cluster=cluster)
        said = report.text + repr([finding.objects for finding in report.findings])
        assert report.policies
        assert "470" not in said
        assert "910" not in said


def test_the_keys_of_a_secret_selector_are_not_printed():
    before, after = (
        claim(spec={"selector": {"matchLabels": mark_secret({key: "a"})}})
        for key in ("canary", "other")
    )
    report = judge(before, after)
    assert report.policies == ["no-replace"]
    assert "canary" not in report.text


@pytest.mark.parametrize(("template", "policies"), [("other", ["no-replace"]), ("data", [])])
def test_the_claims_of_a_stateful_set_with_a_secret_name_are_found(template, policies):
    before = stateful_set(name=mark_secret("canary"), pendingReplacement=True)
    templates = [{"metadata": {"name": template}, "spec": claim_spec()}]
    after = with_spec(before, volumeClaimTemplates=templates)
    cluster = FakeCluster(live={"canary": None, "data-canary-0": live_claim("data-canary-0")})
    report = judge(before, after, cluster=cluster)
    assert report.policies == policies
    assert "canary" not in report.text
