"""When one list of a namespace's claims takes the place of single reads."""

import pytest

from policies.model.kinds import CLAIM, SECRET, ObjectRef
from policies.model.resources import State
from policies.sources.cluster_reader import READS_BEFORE_A_LIST, ClusterReader
from policies.sources.read_ahead import UnjudgedEntries
from tests.support.builders import claim
from tests.support.fake_plugin import FakePlugin, PackRun

CLAIMS = [claim(name=f"c{number}") for number in range(20)]
LIST_OF_CLAIMS = ("PersistentVolumeClaim", "shop")


@pytest.fixture
def plugin(tmp_path):
    return FakePlugin(tmp_path, CLAIMS)


@pytest.fixture
def reader(plugin):
    return ClusterReader(plugin, UnjudgedEntries(State(), frozenset()))


def read_all_claims(reader):
    for entry in CLAIMS:
        ref = ObjectRef(CLAIM, "shop", entry["outputs"]["metadata"]["name"])
        assert reader.read("v1", ref) == entry["outputs"]


def test_many_claims_of_one_namespace_come_from_one_list(plugin, reader):
    read_all_claims(reader)
    assert reader.read("v1", ObjectRef(CLAIM, "shop", "missing")) is None
    assert len(plugin.single_reads) == READS_BEFORE_A_LIST
    assert plugin.lists == [LIST_OF_CLAIMS]


def test_a_forbidden_list_is_tried_once_and_each_claim_is_read(plugin, reader):
    plugin.lists_to_fail = 1
    read_all_claims(reader)
    assert len(plugin.single_reads) == len(CLAIMS)
    assert plugin.lists == [LIST_OF_CLAIMS]


def test_a_list_that_a_verdict_needs_does_not_inherit_that_failure(plugin, reader):
    plugin.lists_to_fail = 1
    read_all_claims(reader)
    assert len(reader.list_objects("v1", CLAIM.name, "shop")) == len(CLAIMS)


def test_secrets_are_never_listed_to_save_time(plugin, reader):
    for number in range(20):
        reader.peek("v1", ObjectRef(SECRET, "shop", f"s{number}"))
    assert plugin.lists == []


def test_a_preview_of_many_new_claims_lists_their_namespace(tmp_path):
    run = PackRun(tmp_path, [])
    run.declare(CLAIMS)
    assert run.finish().findings == []
    assert len(run.plugin.single_reads) == READS_BEFORE_A_LIST
    assert run.plugin.lists == [("PersistentVolume", ""), LIST_OF_CLAIMS]
