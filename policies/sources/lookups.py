"""A render does not say where a secret value went, or what `lookup` returned, which may be one."""

from collections.abc import Callable, Iterable, Sequence

from ..model.kinds import CLAIM, Kind, is_custom, manifest_kind
from ..model.values import Props, Secret, Value, conceal, get, leaves, list_at, map_at, map_leaves


def without_secrets(values: Props) -> Props:
    def stand_in(leaf: Value) -> Value:
        # Valid as base64, and as a name.
        return ("k8sguard" if isinstance(leaf, str) else 7919) if isinstance(leaf, Secret) else leaf

    return map_at(map_leaves(values, stand_in))


def concealed(
    objects: Sequence[Props],
    guarded: frozenset[Kind],
    public: Sequence[bytes],
    without_lookup: Callable[[], Iterable[Props]],
) -> tuple[Props, ...]:
    """Marks each text that is neither in the `public` files, nor in a render without either."""
    quotable = _quotable(objects, guarded)
    strange = {t for t in quotable if not any(t.encode() in file for file in public)}
    if strange:
        strange -= _quotable(without_lookup(), guarded)

    def marked(leaf: Value) -> Value:
        return conceal(leaf) if isinstance(leaf, str) and leaf in strange else leaf

    return tuple(
        {**o, "spec": map_leaves(o["spec"], marked)} if "spec" in o else o for o in objects
    )


def _quotable(objects: Iterable[Props], guarded: frozenset[Kind]) -> set[str]:
    """A message quotes from the spec of a claim or a database, and from a set's claim templates."""
    parts = []
    for manifest in objects:
        kind = manifest_kind(manifest)
        parts += [manifest.get("spec")] * (kind == CLAIM or (is_custom(kind) and kind in guarded))
        for template in list_at(manifest, "spec", "volumeClaimTemplates"):
            parts += [get(template, "metadata", "name"), get(template, "spec")]
    return {leaf for leaf in leaves(parts) if isinstance(leaf, str)}
