"""Which objects of the state the pack reads in parallel, and which one at a time."""

from policies.sources.read_ahead import BATCH_SIZE
from tests.support.builders import claim, config_map, namespace
from tests.support.fake_plugin import PackRun


def claims(count, size="10Gi"):
    return [claim(size, name=f"c{number}") for number in range(count)]


def ids(entries):
    return [entry["id"] for entry in entries]


def test_an_unchanged_stack_starts_no_plugin(tmp_path):
    run = PackRun(tmp_path, claims(10))
    run.declare(claims(10))
    assert run.finish().findings == []
    assert not run.plugin.is_started


def test_one_changed_claim_takes_one_read(tmp_path):
    run = PackRun(tmp_path, claims(10))
    run.declare([claim("20Gi", name="c0"), *claims(10)[1:]])
    assert run.finish().findings == []
    assert run.plugin.single_reads == ["shop/c0"]
    assert run.plugin.reads_ahead == []
    assert run.plugin.lists == []


def test_the_second_changed_claim_starts_the_reads_of_those_still_to_be_judged(tmp_path):
    run = PackRun(tmp_path, [*claims(20), config_map()])
    run.declare([*claims(20)[:5], *claims(20, "20Gi")[5:], config_map()])
    assert run.finish().findings == []
    assert run.plugin.single_reads == ["shop/c5", "shop/c6"]
    assert run.plugin.reads_ahead == ids(claims(20)[7:])


def test_a_claim_that_was_read_ahead_is_judged_by_the_live_object(tmp_path):
    run = PackRun(tmp_path, claims(4))
    run.plugin.objects[3] = claim("50Gi", name="c3")["outputs"]
    run.declare(claims(4, "20Gi"))
    assert run.finish().policies == ["no-shrink"]
    assert "shop/c3" not in run.plugin.single_reads


def test_a_batch_that_is_used_is_followed_by_another(tmp_path):
    count = 2 * BATCH_SIZE
    run = PackRun(tmp_path, claims(count))
    run.declare(claims(count, "20Gi"))
    assert len(run.plugin.single_reads) == 3
    assert len(run.plugin.reads_ahead) == count - 3


def test_a_batch_that_goes_unused_is_the_last(tmp_path):
    program = claims(4 * BATCH_SIZE)
    run = PackRun(tmp_path, program)
    for number in (0, 1, 2 * BATCH_SIZE, 3 * BATCH_SIZE):
        program[number] = claim("20Gi", name=f"c{number}")
    run.declare(program)
    assert len(run.plugin.reads_ahead) == BATCH_SIZE


def test_a_failed_read_ahead_is_repeated_as_a_single_read(tmp_path):
    run = PackRun(tmp_path, claims(4))
    run.plugin.fails_reads_ahead = True
    run.declare(claims(4, "20Gi"))
    assert run.finish().findings == []
    assert run.plugin.single_reads == ids(claims(4))


def test_removed_claims_and_their_namespace_are_read_together(tmp_path):
    run = PackRun(tmp_path, [namespace(), *claims(20)])
    run.declare([namespace(), *claims(20)[:10]])
    assert run.finish().policies == ["no-delete"] * 10
    assert len(run.plugin.single_reads) == 1
    read = run.plugin.single_reads + run.plugin.reads_ahead
    assert sorted(read) == sorted(["shop", *ids(claims(20)[10:])])


def test_one_removed_claim_starts_no_batch(tmp_path):
    run = PackRun(tmp_path, [namespace(), *claims(10)])
    run.declare([namespace(), *claims(9)])
    assert run.finish().policies == ["no-delete"]
    assert run.plugin.single_reads == ["shop/c9", "shop"]
    assert run.plugin.reads_ahead == []


def test_claims_that_a_batch_does_not_find_are_gone_only_if_a_list_lacks_them(tmp_path):
    def remove_missing_claims(lists_to_fail):
        run = PackRun(tmp_path, claims(3))
        run.plugin.objects = []
        run.plugin.lists_to_fail = lists_to_fail
        report = run.finish()
        assert run.plugin.reads_ahead
        assert run.plugin.lists.count(("PersistentVolumeClaim", "shop")) == 1
        return report

    assert remove_missing_claims(lists_to_fail=0).policies == []
    assert remove_missing_claims(lists_to_fail=1).policies == ["no-delete"] * 3


def test_an_update_reads_each_claim_when_its_step_comes(tmp_path):
    run = PackRun(tmp_path, claims(10), preview=False)
    grown = claims(10, "20Gi")
    run.declare(grown[:9])
    # An earlier step, such as a Patch, has made the last claim larger still.
    run.plugin.objects[9] = claim("50Gi", name="c9")["outputs"]
    run.declare(grown[9:])
    assert run.finish().policies == ["no-shrink"]
    assert run.plugin.single_reads == ids(grown)
    assert run.plugin.reads_ahead == []
    assert run.plugin.lists == []
