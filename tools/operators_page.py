"""`python -m tools.operators_page` generates the second half of `docs/operators.md`."""

from policies.forecast.objects.deployers import DEPLOYERS
from policies.forecast.objects.operator_types import ANY, Hazard, Operator, Switch, format_literal
from policies.forecast.objects.operators import OPERATORS
from policies.model.effects import Fate
from policies.model.kinds import Kind

from .workspace import ROOT

PAGE = ROOT / "docs" / "operators.md"
_MARKER = "<!-- The rest is generated: python -m tools.operators_page -->\n"
_VERDICTS = {Fate.UNDECIDED: "`undecided-change`", Fate.ABANDONED: "`abandoned-data`"}


def _format_switch(switch: Switch) -> str:
    """Returns the condition under which a switch is on, such as "`spec.suspend` is not `true`"."""
    fields = ", or else ".join(f"`{pattern}`" for pattern in switch.at)
    verb = "has" if fields.endswith("finalizers`") else "is"
    values = switch.on
    if switch.default:
        verb += " not"
        values = switch.off
    if ANY in values:
        return f"{fields} {verb} set"
    choices = " or ".join(f"`{format_literal(value)}`" for value in values)
    return f"{fields} {verb} {choices}"


def _format_condition(switches: tuple[Switch, ...]) -> str:
    if not switches:
        return "always"
    return "while " + " and ".join(_format_switch(switch) for switch in switches)


def _hazard_row(hazard: Hazard) -> str:
    verdict = _VERDICTS.get(hazard.fate, "Refused")
    if hazard.when:
        verdict += f" {_format_condition(hazard.when)}"
    if hazard.otherwise_abandons:
        verdict += "; else `abandoned-data`"
    if hazard.unless:
        verdict += f". Allowed while {_format_switch(hazard.unless)}"
    return f"| {hazard.edit} | {verdict} |"


def _deletion_line(operator: Operator) -> str:
    if operator.deletes_data_when is None:
        return "- Deleting it leaves its claims with nothing to use them, and is refused."
    # A switch without a field is never on.
    if any(not switch.at for switch in operator.deletes_data_when):
        return "- Deleting it leaves its claims."
    return f"- Deleting it is refused {_format_condition(operator.deletes_data_when)}."


def _operator_lines(operator: Operator) -> list[str]:
    lines = []
    if operator.holds_data_when:
        lines.append(f"- Guarded {_format_condition(operator.holds_data_when)}.")
    lines.append(_deletion_line(operator))
    if operator.disks:
        disks = ", ".join(f"`{disk.at}`" for disk in operator.disks)
        lines.append(f"- Disks: {disks}.")
    if operator.edits_count_when:
        lines.append(f"- Its edits are judged {_format_condition(operator.edits_count_when)}.")
    if operator.hazards:
        lines += ["", "| Edit | Verdict |", "|---|---|"]
        lines += [_hazard_row(hazard) for hazard in operator.hazards]
    return lines


def _section(kind: Kind, source: str, body: list[str]) -> list[str]:
    return [f"### `{kind.group}/{kind.name}`", "", f"- Read in {source}.", *body, ""]


def text() -> str:
    """Returns the whole page: its present first half, and then a section for each kind."""
    first_half = PAGE.read_text().partition(_MARKER)[0]
    lines = [first_half + _MARKER]
    for kind, operator in OPERATORS.items():
        lines += _section(kind, operator.source, _operator_lines(operator))
    for kind, deployer in DEPLOYERS.items():
        condition = _format_condition(deployer.deletes_objects_when)
        deletion = f"- What it has applied goes with it, {condition}."
        lines += _section(kind, deployer.source, [deletion])
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(text())
