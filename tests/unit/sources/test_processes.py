"""Command lines as `ps` shows them under an emulator."""

from types import SimpleNamespace

import pytest

from policies.model.errors import GuardError
from policies.sources import processes


@pytest.fixture
def process(tmp_path):
    (tmp_path / "pulumi").touch(0o755)

    def make(program, line):
        words = line.format(tmp_path).split()
        env = {"PATH": str(tmp_path)}
        return SimpleNamespace(
            exe=lambda: program, cmdline=lambda: words, cwd=lambda: tmp_path, environ=lambda: env
        )

    return make


@pytest.mark.parametrize(
    ("program", "line"),
    [
        ("/usr/bin/qemu-x86_64", "/usr/bin/qemu-x86_64 {}/pulumi pulumi up -y"),
        ("/usr/bin/qemu-x86_64-static", "/usr/bin/qemu-x86_64-static {}/pulumi up -y"),
        (
            "/usr/bin/qemu-x86_64",
            "/usr/libexec/qemu-binfmt/x86_64-binfmt-P ./pulumi ./pulumi up -y",
        ),
        ("/run/rosetta/rosetta", "/run/rosetta/rosetta {}/pulumi pulumi up -y"),
        ("/run/rosetta/rosetta", "pulumi up -y"),
    ],
)
def test_the_cli_is_found_behind_its_emulator(process, tmp_path, program, line):
    assert processes.program_of(process(program, line)) == str(tmp_path / "pulumi")
    assert processes.command_of(process(program, line))[1:] == ["up", "-y"]


def test_one_that_cannot_be_found_gets_advice(process):
    with pytest.raises(
        GuardError, match=r"emulator rosetta.*\nFix: start the CLI by its full path"
    ):
        processes.program_of(process("/run/rosetta/rosetta", "deploy up"))


def test_a_native_cli_is_its_own_file_whatever_it_is_called(process):
    assert processes.program_of(process("/opt/pulumi", "deploy up")) == "/opt/pulumi"
