"""How each of Pulumi's languages spells what a route tells the user to write."""

import json
import re
from collections.abc import Callable

from ..model.frozen import dataclass
from ..model.urn import Renaming


def _snake(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def _pascal(name: str) -> str:
    return name[0].upper() + name[1:]


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


@dataclass(frozen=True)
class Spelling:
    """In each form, `{}` takes a name or a string literal. Names are given as in Pulumi's docs."""

    name: Callable[[str], str]
    option_form: str
    input_form: str
    alias_form: str
    ignore_form: str
    provider: str
    context: str
    # An option for a component, by which each resource below it gets an alias. It takes what
    # stands before the type, what stands between that and the name, and the name.
    aliases_below: str = ""
    # That name, and the same less a prefix.
    names: tuple[str, str] = ("", "")
    literal: Callable[[str], str] = _literal

    def option(self, name: str) -> str:
        """A resource option, turned on."""
        return self.option_form.format(self.name(name))

    def input(self, name: str) -> str:
        return self.input_form.format(self.name(name))

    def alias(self, urn: str) -> str:
        return self.alias_form.format(self.literal(urn))

    def ignore(self, path: str) -> str:
        return self.ignore_form.format(self.literal(path))

    def alias_below(self, moved: Renaming) -> str:
        texts = map(self.literal, (moved.head, f"::{moved.old_prefix}"))
        name = self.names[bool(moved.new_prefix)].format(self.literal(moved.new_prefix))
        return self.aliases_below.format(*texts, name)


_TYPESCRIPT = Spelling(
    str,
    "{}: true",
    "{}: true",
    "aliases: [{}]",
    "ignoreChanges: [{}]",
    "{ provider }",
    'new k8s.Provider("production", { context: "production" })',
    # Node's SDK drops the providers of a component for which a transform returns options.
    "transforms: [a => !a.custom ? undefined : {{ props: a.props, opts: "
    "pulumi.mergeOptions(a.opts, {{ aliases: [{} + a.type + {} + {}] }}) }}]",
    ("a.name", 'a.name.replace({}, "")'),
)
_PYTHON = Spelling(
    _snake,
    "{}=True",
    "{}=True",
    "aliases=[{}]",
    "ignore_changes=[{}]",
    "pulumi.ResourceOptions(provider=...)",
    'kubernetes.Provider(..., context="production")',
    "transforms=[lambda a: pulumi.ResourceTransformResult(a.props, a.opts.merge("
    "pulumi.ResourceOptions(aliases=[{} + a.type_ + {} + {}]))) if a.custom else None]",
    ("a.name", "a.name.removeprefix({})"),
)
_BY_RUNTIME = {
    "nodejs": _TYPESCRIPT,
    "bun": _TYPESCRIPT,
    "go": Spelling(
        _pascal,
        "pulumi.{}(true)",
        "{}: pulumi.Bool(true)",
        "pulumi.Aliases([]pulumi.Alias{{{{URN: pulumi.URN({})}}}})",
        "pulumi.IgnoreChanges([]string{{{}}})",
        "pulumi.Provider(provider)",
        'kubernetes.ProviderArgs{Context: pulumi.String("production")}',
        "pulumi.Transforms([]pulumi.ResourceTransform{{func(_ context.Context, "
        "a *pulumi.ResourceTransformArgs) *pulumi.ResourceTransformResult {{ "
        "if !a.Custom {{ return nil }}; "
        "a.Opts.Aliases = append(a.Opts.Aliases, pulumi.Alias{{URN: pulumi.URN("
        "{} + a.Type + {} + {})}}); "
        "return &pulumi.ResourceTransformResult{{Props: a.Props, Opts: a.Opts}} }}}})",
        ("a.Name", "strings.TrimPrefix(a.Name, {})"),
    ),
    "dotnet": Spelling(
        _pascal,
        "{} = true",
        "{} = true",
        "Aliases = {{ new Alias {{ Urn = {} }} }}",
        "IgnoreChanges = {{ {} }}",
        "new CustomResourceOptions { Provider = provider }",
        'new ProviderArgs { Context = "production" }',
        "ResourceTransforms = {{ async (a, _) => {{ if (!a.Custom) return null; "
        "a.Options.Aliases.Add(new Alias {{ Urn = {} + a.Type + {} + {} }}); "
        "return new ResourceTransformResult(a.Args, a.Options); }} }}",
        ("a.Name", "a.Name.Substring({}.Length)"),
    ),
    "java": Spelling(
        str,
        ".{}(true)",
        ".{}(true)",
        ".aliases(Alias.withUrn({}))",
        ".ignoreChanges({})",
        "CustomResourceOptions.builder().provider(provider).build()",
        'ProviderArgs.builder().context("production").build()',
    ),
    "yaml": Spelling(
        str,
        "{}: true",
        "{}: true",
        "aliases: [{}]",
        "ignoreChanges: [{}]",
        'options: {provider: "${provider}"}',
        "properties: {context: production}",
        literal=lambda text: _literal(text).replace("${", "$${"),
    ),
}


def spelling_of(runtime: str) -> Spelling:
    return _BY_RUNTIME.get(runtime, _PYTHON)
