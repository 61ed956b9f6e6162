"""Edits of a custom resource that is not in the table of operators."""

import pytest

from policies.model.values import UNKNOWN
from tests.support.builders import FakeCluster, custom, judge, live_claim

REDIS = "redis.example.com/Redis"
DISK = {"storage": {"size": "10Gi"}}


def nodes(**sizes):
    return {"nodes": [{"name": name, "volume": {"size": size}} for name, size in sizes.items()]}


def edit(before, after, *, owns=True):
    deployed = custom(REDIS, before)
    cluster = FakeCluster(live={"made": live_claim("made", owner=deployed if owns else None)})
    return judge(deployed, custom(REDIS, after), cluster=cluster), cluster


@pytest.mark.parametrize(
    ("before", "after", "policy"),
    [
        (DISK, {"replicas": 1}, "no-replace"),
        (DISK, {"storage": {"size": "10Gi", "enabled": False}}, "no-replace"),
        (DISK, {"persistence": {"size": "5Gi"}}, "no-replace"),
        (DISK, {"storage": {"size": "10G"}}, "no-shrink"),
        (nodes(a="5Gi", b="10Gi"), nodes(b="10Gi"), "no-replace"),
        (nodes(a="5Gi", b="10Gi"), nodes(b="8Gi", a="8Gi"), "no-shrink"),
    ],
)
def test_a_lost_or_smaller_size_is_refused_if_claims_are_owned(before, after, policy):
    report, _ = edit(before, after)
    assert report.policies == [policy]
    assert "shop/made (10Gi)" in report.text
    assert edit(before, after, owns=False)[0].findings == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (DISK, {"storage": {"size": "20Gi"}}),
        (DISK, {"storage": {"size": UNKNOWN}}),
        (DISK, {"volumeClaimTemplate": {"resources": {"requests": {"storage": "10Gi"}}}}),
        (nodes(a="5Gi", b="10Gi"), nodes(b="10Gi", a="5Gi")),
        ({**DISK, "cache": {"size": "1Gi"}}, DISK),
        ({**DISK, "resources": {"limits": {"ephemeral-storage": "1Gi"}}}, DISK),
    ],
)
def test_a_harmless_edit_passes_without_a_list(before, after):
    report, cluster = edit(before, after)
    assert (report.findings, cluster.lists) == ([], [])
