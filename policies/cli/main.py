"""Arguments and exit codes."""

import argparse
import io
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import yaml

from .. import __version__
from ..lock.documents import documents
from ..messages import formats
from ..messages.report import Report, of_a_run
from ..messages.sentences import printable
from ..model.errors import GuardError
from ..model.values import Value
from ..rules.catalog import POLICIES
from ..sources import files, project
from ..sources.report_file import VARIABLE, ReportFile
from ..verdict.config import Config
from ..verdict.settings import nearest
from . import audit, check, folders, inputs, with_pack

PASSED, REFUSED, NOT_JUDGED = 0, 1, 2
_PARTLY_CHECKED = (
    "k8s-guard: a change that may lose data was not judged. If your update runs the pack too, as "
    "k8s-guard up does, pass --allow-undecided and leave the decision to it."
)
# What `path` prints when it fails. Pulumi ignores an empty --policy-pack, and stops at this one.
_NO_PACK = "/k8s-guard-path-failed"


def _preview(given: argparse.Namespace) -> int:
    name = os.environ.get(VARIABLE)

    def save(stack: str, report: Report) -> None:
        if file := name and ReportFile(Path(name)):
            file.write(formats.verdict(report, stack, file.format))

    save("", of_a_run([], finished=False))
    document, config = _config(given)
    stack, report = with_pack.preview(document, given.flags)
    print(formats.verdict(report, stack, given.format, _has_colour()))
    save(stack, report)
    return _exit_code(report, config, given)


def _up(given: argparse.Namespace) -> int:
    document, _ = _config(given)
    return with_pack.up(document, given.flags)


def _config(given: argparse.Namespace) -> tuple[Value | None, Config]:
    """Returns the JSON of the file that `--config` names, if any, and the config in it."""
    if given.config is None:
        return None, inputs.checked({})
    document = files.read(given.config)
    return document, inputs.checked(document)


def _exit_code(report: Report, config: Config, given: argparse.Namespace) -> int:
    if report.blocked:
        return REFUSED
    if report.cut_short:
        return NOT_JUDGED
    if not report.has_unchecked_change or given.allow_undecided or config.only_observes:
        return PASSED
    print(_PARTLY_CHECKED, file=sys.stderr)
    return NOT_JUDGED


def _runtime() -> str:
    """Neither a state nor a plan names its language, so it is that of the project around."""
    return project.find(Path.cwd()).runtime


def _check(given: argparse.Namespace) -> int:
    if [given.state, given.plan, given.config].count("-") > 1:
        raise GuardError("only one file can come from standard input.")
    config = inputs.config(given.config)
    state, plan = inputs.state_and_plan(given.state, given.plan, config)
    report = check.judge(state, plan, config, _runtime())
    print(formats.verdict(report, inputs.stack_of_plan(plan), given.format, _has_colour()))
    return _exit_code(report, config, given)


def _audit(given: argparse.Namespace) -> int:
    config = inputs.config(given.config)
    found = audit.survey(inputs.state_alone(given.state, config), config, _runtime())
    print(formats.audit(found, given.format, _has_colour()))
    return PASSED


def _lock(given: argparse.Namespace) -> int:
    if not all(user.strip() and user.isprintable() for user in given.allow):
        raise GuardError("--allow takes a user's name, as in system:serviceaccount:velero:velero.")
    found = documents(inputs.config(given.config).settings.listed, given.allow)
    print("# Written by `k8s-guard lock`. Do not edit it: run that again.")
    print(yaml.safe_dump_all(found, sort_keys=False, width=100), end="")
    return PASSED


def _explain(given: argparse.Namespace) -> int:
    if given.policy is None:
        raise GuardError(f"name a policy: {', '.join(POLICIES)}.")
    if given.policy not in POLICIES:
        guess = nearest(given.policy, POLICIES)
        raise GuardError(f'"{given.policy}" is no policy. Did you mean "{guess}"?')
    print(folders.page(given.policy), end="")
    return PASSED


def _path(_given: argparse.Namespace) -> int:
    try:
        print(folders.installed_pack())
    except Exception:
        print(_NO_PACK)
        raise
    return PASSED


def _bundle(given: argparse.Namespace) -> int:
    folders.write_bundle(given.dir)
    print(f"Wrote k8s-guard {__version__} to {given.dir}.")
    print("There, run `pulumi install` and then `pulumi policy publish`.")
    return PASSED


def _has_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="k8s-guard",
        description="Stops a small edit from destroying Kubernetes data.",
        epilog="Exit codes: 0 passed, 1 refused, 2 not judged in full. A file may be - for stdin.",
    )
    parser.add_argument("--version", action="version", version=f"k8s-guard {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(
        name: str, run: Callable[[argparse.Namespace], int], text: str
    ) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=text, description=text, epilog=parser.epilog)
        added.set_defaults(run=run)
        return added

    previews = command(
        "preview", _preview, "run pulumi preview with the pack, and print its report"
    )
    previews.add_argument("flags", metavar="-- PULUMI FLAGS", nargs="*", help="for pulumi preview")
    updates = command("up", _up, "run pulumi up with the pack, or not at all")
    updates.add_argument("flags", metavar="-- PULUMI FLAGS", nargs="*", help="for pulumi up")
    updates.epilog = "Exits as Pulumi does, or with 2 if it could not start Pulumi with the pack."
    checks = command("check", _check, "judge a saved preview against a saved state")
    audits = command("audit", _audit, "list a stack's guarded objects and provider findings")
    for reader in (checks, audits):
        reader.add_argument("--state", required=True, help="output of: pulumi stack export")
        if reader is checks:
            reader.add_argument(
                "--plan", required=True, help="output of: pulumi preview --json --show-sames"
            )
    locks = command("lock", _lock, "print the admission policy that denies deletions in a cluster")
    locks.add_argument(
        "--allow", metavar="USER", action="append", default=[], help="a user that it never denies"
    )
    for reader in (previews, updates, checks, audits, locks):
        reader.add_argument("--config", metavar="FILE", help="as for --policy-pack-config")
    for reader in (previews, checks, audits):
        reader.add_argument("--format", choices=formats.NAMES, default="text")
    for gate in (previews, checks):
        gate.add_argument(
            "--allow-undecided",
            action="store_true",
            help='exit 0 on "Partly checked", for a pipeline whose update runs the pack',
        )
    command("explain", _explain, "print a policy's page").add_argument(
        "policy", metavar="POLICY", nargs="?", help=", ".join(POLICIES)
    )
    command("path", _path, "print a folder to pass as --policy-pack")
    command("bundle", _bundle, "write the folder to publish to Pulumi Cloud").add_argument(
        "dir", metavar="DIR", type=Path, help="a new or empty folder"
    )
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = _parser()
    given, unknown = parser.parse_known_args(arguments)
    if unknown:
        hint = ". Pulumi's own flags go after --" if "flags" in given else ""
        parser.error(f"unrecognized arguments: {' '.join(unknown)}{hint}")
    try:
        code: int = given.run(given)
    except (GuardError, OSError) as error:
        print("k8s-guard:", "\n".join(map(printable, str(error).split("\n"))), file=sys.stderr)
        return NOT_JUDGED
    return code
