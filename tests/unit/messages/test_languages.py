"""A route is spelled as the project's runtime spells it."""

import re

import pytest

from policies.model.urn import renaming
from policies.sources import project
from tests.support.builders import DEFAULT, claim, config_map, judge, provider, urn

OLD = claim()["urn"]


@pytest.mark.parametrize(
    ("runtime", "retain", "alias", "ignore"),
    [
        ("nodejs", "retainOnDelete: true", f'aliases: ["{OLD}"]', 'ignoreChanges: ["spec.'),
        ("python", "retain_on_delete=True", f'aliases=["{OLD}"]', 'ignore_changes=["spec.'),
        (
            "go",
            "pulumi.RetainOnDelete(true)",
            f'pulumi.Aliases([]pulumi.Alias{{{{URN: pulumi.URN("{OLD}")}}}})',
            'pulumi.IgnoreChanges([]string{"spec.',
        ),
        (
            "dotnet",
            "RetainOnDelete = true",
            f'Aliases = {{ new Alias {{ Urn = "{OLD}" }} }}',
            'IgnoreChanges = { "spec.',
        ),
        (
            "java",
            ".retainOnDelete(true)",
            f'.aliases(Alias.withUrn("{OLD}"))',
            '.ignoreChanges("spec.',
        ),
        ("yaml", "retainOnDelete: true", f'aliases: ["{OLD}"]', 'ignoreChanges: ["spec.'),
    ],
)
def test_options(runtime, retain, alias, ignore):
    child = claim() | {
        "urn": urn(f"kubernetes:helm.sh/v4:Chart${claim()['type']}", "app:shop/orders")
    }
    edits = [
        (claim(), []),
        (claim(), claim(called="new")),
        (claim(storage_class=None), claim()),
        (claim(), child),
        ([], [DEFAULT, provider("mine", kubeconfig=None), config_map(on=DEFAULT)]),
    ]
    text = "".join(judge(*edit, runtime=runtime).text for edit in edits)
    text += judge(claim(), claim(), {"setup": {"requireProtect": True}}, runtime=runtime).text
    assert [words for words in (retain, alias, ignore) if words not in text] == []
    assert bool(re.search(r"=True|ResourceOptions\(|_on_|aliases=", text)) == (runtime == "python")
    assert ("take no alias here" in text) == (runtime in ("java", "yaml"))


def test_a_name_is_no_interpolation_in_yaml():
    report = judge(claim(called="${a}"), claim(called="new"), runtime="yaml")
    assert '::$${a}"]' in report.text


def test_one_child_gives_the_rule_for_its_siblings():
    chart = "kubernetes:helm.sh/v4:Chart"
    found = renaming(urn(f"{chart}$a:b:C", "old-db:ns/x"), urn(f"my:c:D${chart}$a:b:C", "db:ns/x"))
    assert (found.head, found.old_prefix, found.new_prefix) == (
        urn(f"{chart}$", "")[:-2],
        "old-",
        "",
    )


@pytest.mark.parametrize(
    "text", ["runtime: nodejs", "runtime:\r\n  name: nodejs\r\n", "\ufeffruntime: nodejs"]
)
def test_the_runtime_is_that_of_the_project_around(tmp_path, text):
    (tmp_path / "Pulumi.yaml").write_bytes(text.encode())
    assert project.find(tmp_path / "src").runtime == "nodejs"
