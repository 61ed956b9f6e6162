"""Names and values that are odd or malformed lose nothing, and do not upset the pack."""

import pytest

ODD = "a::b \"c\" 'd' \n é $(touch x)"


def oddly_named(s):
    s.claim(ODD)


def test_a_command_in_a_message_works_for_any_name(begin):
    stack = begin(oddly_named)
    before = stack.objects()
    refused = stack.run(1, "up", "--skip-preview", "--replace", stack.urn(ODD))
    assert refused.refused_by == ["no-replace"], refused.output
    assert "\\n é" in stack.messages
    assert stack.lost(before) == []
    stack.follow("pulumi config set")
    approved = stack.run(1, "preview", "--replace", stack.urn(ODD))
    assert (approved.code, approved.advised_by) == (0, ["no-replace"]), approved.output
    assert "): on purpose" in stack.messages


def test_a_command_that_names_the_resource_works_for_any_name(begin):
    stack = begin(oddly_named)
    stack.workspace.must("state", "taint", stack.urn(ODD), "--yes")
    assert stack.run(1, "preview").refused_by == ["no-replace"]
    stack.follow("pulumi state untaint", shell=True)
    assert stack.deploy(1).violations == ()
    assert not (stack.workspace.project / "x").exists()


def malformed_size(s):
    s.claim(size=s.edit("10Gi", "5 gigabytes"))


def malformed_kubeconfig(s):
    s.base(s.provider(kubeconfig=s.edit(s.kubeconfig(), "clusters: [unclosed")))


@pytest.mark.parametrize(
    ("program", "words", "refused_by"),
    [
        (malformed_size, "quantities must match", []),
        # This one fails any preview, with a dry run or without.
        (malformed_kubeconfig, "kubeconfig", ["unpreviewed-update"]),
    ],
)
def test_a_malformed_value_gets_the_providers_own_error(begin, program, words, refused_by):
    stack = begin(program)
    before = stack.objects()
    outcome = stack.run(1, "up", "--skip-preview")
    assert (bool(outcome.code), outcome.refused_by) == (True, refused_by)
    assert words in outcome.output
    assert stack.lost(before) == []
