"""The Kubernetes kind of a Pulumi type token."""

import pytest

from policies.model import kinds


def made(name, type_token="a:b:Parent$kubernetes:core/v1:Namespace"):
    return f"urn:pulumi:prod::shop::{type_token}::{name}"


@pytest.mark.parametrize(
    ("token", "kind"),
    [
        ("kubernetes:core/v1:Namespace", kinds.NAMESPACE),
        ("kubernetes:core/v1:PersistentVolumeClaimPatch", kinds.CLAIM),
        ("kubernetes:apps/v1beta2:StatefulSet", kinds.STATEFUL_SET),
        ("kubernetes:helm.sh/v3:Release", kinds.RELEASE),
        ("kubernetes:helm.sh/v4:Chart", None),
        ("kubernetes:yaml/v2:ConfigGroup", None),
        ("aws:servicediscovery/namespace:Namespace", None),
    ],
)
def test_kind_of_a_type(token, kind):
    assert kinds.object_kind(token, "", dict) == kind


@pytest.mark.parametrize(
    ("token", "provider", "kind"),
    [
        ("acme:db.io/v1:Store", kinds.PROVIDER_TYPE, kinds.Kind("db.io", "Store")),
        ("acme:db.io/v1:Store", f"a:b:Parent${kinds.PROVIDER_TYPE}", kinds.Kind("db.io", "Store")),
        ("acme:db.io/v1:Store", "pulumi:providers:acme", None),
        ("acme:index:Component", kinds.PROVIDER_TYPE, None),
    ],
)
def test_the_provider_says_whether_a_type_is_of_kubernetes(token, provider, kind):
    assert kinds.object_kind(token, made("k8s", provider), dict) == kind


def test_a_kind_whose_own_name_ends_in_patch():
    found = kinds.object_kind("kubernetes:a.io/v1:DiskPatch", "", lambda: {"kind": "DiskPatch"})
    assert found == kinds.Kind("a.io", "DiskPatch")
