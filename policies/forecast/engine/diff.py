"""The provider's own comparison of an entry with new inputs, and when there is no need to ask."""

from dataclasses import replace

from ...model import paths
from ...model.differences import Difference, baseline, differences, object_differences
from ...model.frozen import dataclass
from ...model.kinds import PROVIDER_TYPE, RELEASE, name_path, namespace_path
from ...model.resources import Deployed, Proposed
from ...model.values import SEALED, UNKNOWN, Path, Props, get, holds, merge, places, put
from ...model.world import Diff, Found, Unreadable, World

# The reasons that the engine gives a replacement of its own making.
_ENGINES_OWN = frozenset({"id", "provider", "replaceWith", "deletedWith", "*"})


@dataclass(frozen=True)
class Compared:
    """The provider's answer, with the values on both sides."""

    changed: tuple[Difference, ...] = ()
    replaces: tuple[Difference, ...] = ()
    delete_first: bool = False


def compare(world: World, old: Deployed, new: Proposed) -> Compared | Unreadable:
    if old.kind is None and old.type != PROVIDER_TYPE:
        # Another provider's. All that is known is which inputs differ.
        return Compared(tuple(object_differences(old, new.props, new.ignore_changes)))
    match _answer(world, old, new):
        case Found(diff):
            identity = (name_path(old.kind), namespace_path(old.kind))
            forcing = sorted(diff.replaces, key=lambda p: (p not in identity, paths.spell(p)))
            changed, replaces = (
                tuple(_difference(old, new.props, path) for path in side)
                for side in (diff.changed, forcing)
            )
            return Compared(changed, replaces, diff.delete_first)
        case Unreadable() as failure:
            return failure


def _answer(world: World, old: Deployed, new: Proposed) -> Found[Diff] | Unreadable:
    if step := new.planned:
        fields = tuple(paths.parse(field) for field in step.fields if field not in _ENGINES_OWN)
        return Found(Diff(fields or ((),), fields if step.replaces else ()))
    if _is_same(old, new.props):
        return Found(Diff())
    old, inputs = _without_sealed(old, new.props)
    settings = inputs if old.type == PROVIDER_TYPE else new.settings
    return world.diff(settings, old, inputs, new.ignore_changes)


def _is_same(old: Deployed, inputs: Props) -> bool:
    """The proof of no change. The provider compares with the outputs, so those must agree too."""
    before, after = _own(old.inputs), _own(inputs)
    if before != after or holds(after, SEALED):
        return False
    if old.kind in (None, RELEASE):
        return bool(merge(old.outputs, after) == old.outputs)
    # It makes the provider replace a Job by how that is doing in the cluster.
    if get(after, "metadata", "annotations", "pulumi.com/replaceUnready"):
        return False
    # The server leaves out empty values, and the provider does the same before it compares.
    return all(d.old is None and not d.new for d in differences(baseline(old), after))


def _own(inputs: Props) -> Props:
    """Less what the engine keeps there for itself."""
    return {key: value for key, value in inputs.items() if key != "__internal"}


def _without_sealed(old: Deployed, inputs: Props) -> tuple[Deployed, Props]:
    """What could not be decrypted is asked about as an unknown that takes its place."""
    before, asked = old.applied, inputs
    outputs: Props = {key: value for key, value in old.outputs.items() if key != "__inputs"}
    for path in {*places(before, SEALED), *places(outputs, SEALED)}:
        stand_in = get(inputs, *path)
        before, outputs = (_filled(side, path, stand_in) for side in (before, outputs))
        asked = _filled(asked, path, UNKNOWN) if path[0] in {**old.inputs, **inputs} else asked
    return replace(old, inputs=before, outputs=outputs), asked


def _filled(props: Props, path: Path, value: object) -> Props:
    """With `value` at `path`, if there is such a place."""
    parent, key = get(props, *path[:-1]), path[-1]
    fits = isinstance(parent, list) and isinstance(key, int) and key < len(parent)
    filled: Props = put(props, path, value) if fits or isinstance(parent, dict) else props
    return filled


def _difference(old: Deployed, inputs: Props, path: Path) -> Difference:
    """The first at or under `path`. A list of plain values is shown whole."""
    in_list = bool(path) and isinstance(path[-1], int)
    found = object_differences(old, inputs, (), path[:-1] if in_list else path)
    return found[0] if found else Difference(path, get(inputs, *path), get(inputs, *path))
