"""Formats the code that a route tells users to write, in each of Pulumi's languages.

A field whose name ends in `_template` is for `str.format`, so its literal braces are doubled.
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass

from ..model.urn import Renaming


def _camel_case(name: str) -> str:
    """Returns the name unchanged, since names are given in camel case, as in Pulumi's docs."""
    return name


def _snake_case(name: str) -> str:
    """Returns `disable_crd_hooks` for `disableCRDHooks`."""
    word_boundary = r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])"
    return re.sub(word_boundary, "_", name).lower()


def _pascal_case(name: str) -> str:
    return name[0].upper() + name[1:]


def _json_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _yaml_string(text: str) -> str:
    """Returns a string literal in which Pulumi YAML does not interpolate `${...}`."""
    return _json_string(text).replace("${", "$${")


@dataclass(frozen=True)
class AliasTransform:
    """A component's `transforms` option that gives each resource below the component an alias."""

    # The whole option. `{urn}` is the expression for a child's old URN.
    option_template: str
    # The expression for the child's name, and the same without `{prefix}`.
    name: str
    name_without_prefix_template: str
    # The expression for the child's type, and the same with `{old}` in place of `{new}`.
    type: str
    replaced_type_template: str


@dataclass(frozen=True)
class Language:
    """The syntax of one of Pulumi's languages."""

    # Converts the name of an option or an input from camel case.
    format_name: Callable[[str], str]
    # A resource option and an input that are set to true. `{name}` is their name.
    option_template: str
    input_template: str
    # `{urn}` and `{path}` are string literals.
    alias_template: str
    ignore_changes_template: str
    # How to pass a provider to a resource.
    provider_option_example: str
    # How to give a provider a kubeconfig context.
    context_example: str
    # None if the pack has no such transform to offer in this language.
    alias_transform: AliasTransform | None = None
    format_string: Callable[[str], str] = _json_string

    def format_option(self, name: str) -> str:
        """Returns a resource option that is turned on, as in `retain_on_delete=True`."""
        return self.option_template.format(name=self.format_name(name))

    def format_input(self, name: str) -> str:
        """Returns an input that is turned on, as in `disable_webhooks=True`."""
        return self.input_template.format(name=self.format_name(name))

    def format_alias(self, urn: str) -> str:
        return self.alias_template.format(urn=self.format_string(urn))

    def format_ignore_changes(self, path: str) -> str:
        return self.ignore_changes_template.format(path=self.format_string(path))

    def format_alias_transform(self, renaming: Renaming) -> str | None:
        """Returns the option that aliases each child of a renamed component, if there is one."""
        transform = self.alias_transform
        if transform is None:
            return None

        old_type = transform.type
        if renaming.new_type != renaming.old_type:
            old_type = transform.replaced_type_template.format(
                new=self.format_string(renaming.new_type), old=self.format_string(renaming.old_type)
            )
        rest_of_name = transform.name
        if renaming.new_prefix:
            prefix = self.format_string(renaming.new_prefix)
            rest_of_name = transform.name_without_prefix_template.format(prefix=prefix)

        parts_of_old_urn = [
            self.format_string(renaming.head),
            old_type,
            self.format_string(f"::{renaming.old_prefix}"),
            rest_of_name,
        ]
        return transform.option_template.format(urn=" + ".join(parts_of_old_urn))


_TYPESCRIPT = Language(
    format_name=_camel_case,
    option_template="{name}: true",
    input_template="{name}: true",
    alias_template="aliases: [{urn}]",
    ignore_changes_template="ignoreChanges: [{path}]",
    provider_option_example="{ provider }",
    context_example='new k8s.Provider("production", { context: "production" })',
    alias_transform=AliasTransform(
        # The transform skips components, because Node's SDK drops the providers of a component
        # for which a transform returns options.
        option_template=(
            "transforms: [a => !a.custom ? undefined : {{ props: a.props, opts: "
            "pulumi.mergeOptions(a.opts, {{ aliases: [{urn}] }}) }}]"
        ),
        name="a.name",
        name_without_prefix_template='a.name.replace({prefix}, "")',
        type="a.type",
        replaced_type_template="a.type.replace({new}, {old})",
    ),
)
_PYTHON = Language(
    format_name=_snake_case,
    option_template="{name}=True",
    input_template="{name}=True",
    alias_template="aliases=[{urn}]",
    ignore_changes_template="ignore_changes=[{path}]",
    provider_option_example="pulumi.ResourceOptions(provider=...)",
    context_example='kubernetes.Provider(..., context="production")',
    alias_transform=AliasTransform(
        option_template=(
            "transforms=[lambda a: pulumi.ResourceTransformResult(a.props, a.opts.merge("
            "pulumi.ResourceOptions(aliases=[{urn}]))) if a.custom else None]"
        ),
        name="a.name",
        name_without_prefix_template="a.name.removeprefix({prefix})",
        type="a.type_",
        replaced_type_template="a.type_.replace({new}, {old})",
    ),
)
_GO = Language(
    format_name=_pascal_case,
    option_template="pulumi.{name}(true)",
    input_template="{name}: pulumi.Bool(true)",
    alias_template="pulumi.Aliases([]pulumi.Alias{{{{URN: pulumi.URN({urn})}}}})",
    ignore_changes_template="pulumi.IgnoreChanges([]string{{{path}}})",
    provider_option_example="pulumi.Provider(provider)",
    context_example='kubernetes.ProviderArgs{Context: pulumi.String("production")}',
    alias_transform=AliasTransform(
        option_template=(
            "pulumi.Transforms([]pulumi.ResourceTransform{{func(_ context.Context, "
            "a *pulumi.ResourceTransformArgs) *pulumi.ResourceTransformResult {{ "
            "if !a.Custom {{ return nil }}; "
            "a.Opts.Aliases = append(a.Opts.Aliases, pulumi.Alias{{URN: pulumi.URN({urn})}}); "
            "return &pulumi.ResourceTransformResult{{Props: a.Props, Opts: a.Opts}} }}}})"
        ),
        name="a.Name",
        name_without_prefix_template="strings.TrimPrefix(a.Name, {prefix})",
        type="a.Type",
        replaced_type_template="strings.ReplaceAll(a.Type, {new}, {old})",
    ),
)
_CSHARP = Language(
    format_name=_pascal_case,
    option_template="{name} = true",
    input_template="{name} = true",
    alias_template="Aliases = {{ new Alias {{ Urn = {urn} }} }}",
    ignore_changes_template="IgnoreChanges = {{ {path} }}",
    provider_option_example="new CustomResourceOptions { Provider = provider }",
    context_example='new ProviderArgs { Context = "production" }',
    alias_transform=AliasTransform(
        option_template=(
            "ResourceTransforms = {{ async (a, _) => {{ if (!a.Custom) return null; "
            "a.Options.Aliases.Add(new Alias {{ Urn = {urn} }}); "
            "return new ResourceTransformResult(a.Args, a.Options); }} }}"
        ),
        name="a.Name",
        name_without_prefix_template="a.Name.Substring({prefix}.Length)",
        type="a.Type",
        replaced_type_template="a.Type.Replace({new}, {old})",
    ),
)
_JAVA = Language(
    format_name=_camel_case,
    option_template=".{name}(true)",
    input_template=".{name}(true)",
    alias_template=".aliases(Alias.withUrn({urn}))",
    ignore_changes_template=".ignoreChanges({path})",
    provider_option_example="CustomResourceOptions.builder().provider(provider).build()",
    context_example='ProviderArgs.builder().context("production").build()',
)
_YAML = Language(
    format_name=_camel_case,
    option_template="{name}: true",
    input_template="{name}: true",
    alias_template="aliases: [{urn}]",
    ignore_changes_template="ignoreChanges: [{path}]",
    provider_option_example='options: {provider: "${provider}"}',
    context_example="properties: {context: production}",
    format_string=_yaml_string,
)
_BY_RUNTIME = {
    "python": _PYTHON,
    "nodejs": _TYPESCRIPT,
    "bun": _TYPESCRIPT,
    "go": _GO,
    "dotnet": _CSHARP,
    "java": _JAVA,
    "yaml": _YAML,
}


def language_of(runtime: str) -> Language:
    """Returns the language of a project's `runtime`, or Python for a runtime that is not listed."""
    return _BY_RUNTIME.get(runtime, _PYTHON)
