"""Reads the example on a policy's page: the edit, the commands, and the pack's message."""

import json
import re
from dataclasses import dataclass

import pulumi
import pulumi_kubernetes as k8s

from tools.workspace import ROOT


@dataclass(frozen=True)
class Example:
    policy: str

    @property
    def page(self):
        return ROOT / "docs" / "policies" / f"{self.policy}.md"

    def block(self, language):
        found = re.search(f"```{language}\n(.*?)\n```", self.page.read_text(), re.DOTALL)
        return found[1] if found else ""

    @property
    def config(self):
        return json.loads(self.block("json") or "{}")

    @property
    def commands(self):
        return re.findall(r"^\$ pulumi (.*)", self.block("console"), re.MULTILINE)

    def declare(self, stage, provider):
        lines = (line[1:] for line in self.block("diff").splitlines() if line[0] != "+-"[stage])
        options = pulumi.ResourceOptions(provider=provider)
        exec("\n".join(lines), {"k8s": k8s, "pulumi": pulumi, "opts": options})

    def check(self, said, *, update):
        """An approval ID is that of one life of an object, so any will do."""
        text = "\n".join([*(f"$ pulumi {command}" for command in self.commands), said.strip()])
        if update:
            self.page.write_text(self.page.read_text().replace(self.block("console"), text))
        assert f"] {self.policy}\n" in said
        shown, wanted = (re.sub(r"approve-\w+", "", side) for side in (self.block("console"), text))
        assert shown == wanted
