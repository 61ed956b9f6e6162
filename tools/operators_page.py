"""`python -m tools.operators_page` writes the second half of `docs/operators.md` from the table."""

from collections.abc import Iterator

from policies.forecast.objects.deployers import DEPLOYERS
from policies.forecast.objects.operators import OPERATORS
from policies.forecast.objects.specs import ANY, Hazard, Operator, Setting, spell
from policies.model.effects import Fate

from .workspace import ROOT

PAGE = ROOT / "docs" / "operators.md"
_MARK = "<!-- The rest is generated: python -m tools.operators_page -->\n"
_VERDICTS = {Fate.UNDECIDED: "`undecided-change`", Fate.ABANDONED: "`abandoned-data`"}


def _setting(setting: Setting) -> str:
    where = ", or else ".join(f"`{place}`" for place in setting.at)
    values = setting.off if setting.default else setting.on
    what = "set" if ANY in values else " or ".join(f"`{spell(value)}`" for value in values)
    verb = "has" if where.endswith("finalizers`") else "is"
    return f"{where} {verb}{' not' * setting.default} {what}"


def _while(settings: tuple[Setting, ...]) -> str:
    return f"while {' and '.join(map(_setting, settings))}" if settings else "always"


def _hazard(hazard: Hazard) -> str:
    verdict = _VERDICTS.get(hazard.fate, "Refused")
    verdict += f" {_while(hazard.when)}" * bool(hazard.when)
    return f"| {hazard.edit} | {verdict}{'; else `abandoned-data`' * hazard.else_abandons} |"


def _operator(operator: Operator) -> Iterator[str]:
    if operator.holds:
        yield f"- Guarded {_while(operator.holds)}."
    if operator.deletes is None:
        yield "- Deleting it leaves its claims with nothing to use them, and is refused."
    elif all(setting.at for setting in operator.deletes):
        yield f"- Deleting it is refused {_while(operator.deletes)}."
    else:
        yield "- Deleting it leaves its claims."
    if operator.disks:
        yield f"- Disks: {', '.join(f'`{disk.at}`' for disk in operator.disks)}."
    if operator.heeds:
        yield f"- Its edits are judged {_while(operator.heeds)}."
    if operator.hazards:
        yield from ("", "| Edit | Verdict |", "|---|---|", *map(_hazard, operator.hazards))


def text() -> str:
    lines = [PAGE.read_text().partition(_MARK)[0] + _MARK]
    for kind, operator in OPERATORS.items():
        lines += [f"### `{kind.group}/{kind.name}`", "", f"- Read in {operator.source}."]
        lines += [*_operator(operator), ""]
    for kind, deployer in DEPLOYERS.items():
        lines += [f"### `{kind.group}/{kind.name}`", "", f"- Read in {deployer.source}."]
        lines += [f"- What it has applied goes with it, {_while(deployer.deletes)}.", ""]
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(text())
