"""One stack on the real clusters, and the steps that a test takes with it."""

import json
import re
import secrets
import shlex
import subprocess

from policies.sources.cli import PLUGIN_NAME
from tools import toolbox
from tools.workspace import ROOT, STACK, Workspace

from .cluster import CRDS, PROVISIONED, wait_for
from .plans import plan

_PROGRAM = "from tests.e2e.plans import declare\ndeclare()\n"
_PLUGIN = "from policies.sources import cli\ncli.Cli.provider_command = lambda *_: {!r}\n"
CLAIMS = "/api/v1/persistentvolumeclaims"
SETS = "/apis/apps/v1/statefulsets"


def prepared_workspace(folder, world, cli=toolbox.NEW_CLI):
    """One whose program declares whatever `plans.plan` names."""
    workspace = Workspace(folder, [*toolbox.pulumi(cli), toolbox.provider()])
    workspace.env |= {
        "WORLD": json.dumps(world.describe()),
        "KUBECONFIG": str(world.kubeconfig),
        "SECOND_KUBECONFIG": str(world.second),
        "SSL_CERT_FILE": str(world.charts.cert),
    }
    (workspace.project / "__main__.py").write_text(_PROGRAM)
    for package in ("policies", "tests", "tools"):
        (workspace.project / package).symlink_to(ROOT / package)
    # Spares each run the language host's `pip list`, which only looks for plugins to download.
    (workspace.project / "pip.py").write_text("print('[]')")
    return workspace


def fails_its_dry_run(outcome):
    """The provider previews a replacement under the same name as a change to the live object."""
    return bool(
        re.search(r"Preview failed: .* was not successfully created .* Forbidden", outcome.output)
    )


def reference_to(owner):
    named = {key: owner["metadata"][key] for key in ("name", "uid")}
    return {"apiVersion": owner["apiVersion"], "kind": owner["kind"], **named}


class Trial:
    def __init__(self, folder, world, program, cli=toolbox.NEW_CLI, config=None):
        self.name = f"t{secrets.token_hex(4)}"
        self.world = world
        self.program = program
        self.config = config
        self.pack = ROOT
        self.messages = ""
        self.workspace = prepared_workspace(folder, world, cli)

    def use_cli(self, version):
        self.workspace.use([*toolbox.pulumi(version), toolbox.provider()])

    def use_installed_plugin(self):
        """As `pulumi plugin install` leaves it, and not on PATH."""
        folder = self.workspace.root / "home/plugins" / f"resource-kubernetes-v{toolbox.PROVIDER}"
        folder.mkdir(parents=True)
        (folder / PLUGIN_NAME).symlink_to(toolbox.provider() / PLUGIN_NAME)
        self.workspace.use(toolbox.pulumi(toolbox.NEW_CLI))

    def at(self, stage):
        return plan([(self.name, self.program, stage)])

    def begin(self):
        self.workspace.must("stack", "init", STACK)
        self.workspace.must("up", "--skip-preview", env=self.at(0))
        self.settle()
        return self

    def run(self, stage, *command, guarded=True, env=None):
        flags = self.workspace.pack_flags(self.config, self.pack) if guarded else []
        outcome = self.workspace.pulumi(*command, *flags, env=self.at(stage) | (env or {}))
        self.messages += "".join(f"{v.message}\n" for v in outcome.violations)
        return outcome

    def deploy(self, stage, *flags):
        """With a preview and the pack, which must let it through."""
        outcome = self.run(stage, "up", "--yes", *flags)
        if fails_its_dry_run(outcome) and not outcome.refused_by:
            outcome = self._get_past_the_preview(stage, flags, outcome)
        assert outcome.code == 0, outcome.output
        return outcome

    def _get_past_the_preview(self, stage, flags, failed):
        """Does what the findings of the failed preview say, and runs the update again."""
        said = "".join(f"{violation.message}\n" for violation in failed.violations)
        if variable := re.search(r"(\w+)=true pulumi up", said):
            return self.run(stage, "up", "--yes", *flags, env={variable[1]: "true"})
        self.follow_steps(said)
        return self.run(stage, "up", "--yes", *flags)

    def guard(self, stage, arguments):
        """Runs the `k8s-guard` command of this checkout."""
        self.workspace.install_command()
        done = self.workspace.shell(f"k8s-guard {arguments}", self.at(stage))
        self.messages += done.stdout
        return done

    def state(self):
        return json.loads(self.workspace.must("stack", "export").output)

    def urn(self, word):
        urns = (r["urn"] for r in self.state()["deployment"]["resources"])
        return next(urn for urn in urns if urn.endswith(f"::{self.name}-{word}"))

    def kubectl(self, *arguments):
        command = [toolbox.program("kubectl"), "-n", self.name, *arguments]
        cache = ["--cache-dir", str(self.workspace.root / "kubectl")]
        env = self.workspace.env
        return subprocess.run(command + cache, env=env, check=True, capture_output=True).stdout

    def helm(self, *arguments):
        command = [toolbox.program("helm"), "-n", self.name, *arguments]
        subprocess.run(command, env=self.workspace.env, check=True, capture_output=True)

    def refresh(self):
        self.workspace.must("refresh", "--yes", "--skip-preview")

    def use_plugin(self, script):
        """The pack's own copy of the plugin is this script. The engine keeps the real one."""
        command = script and [str(self.workspace.script("plugin", script))]
        self.pack = self.workspace.pack_after(_PLUGIN.format(command))

    def follow(self, program, shell=False):
        """Run the command that a message printed, as it stands."""
        line = re.search(rf"\b{program} .*", self.messages)[0].replace("<reason>", "on purpose")
        if shell:
            where = {"cwd": self.workspace.project, "env": self.workspace.env}
            return subprocess.run(["bash", "-c", f"{line} --yes"], check=True, **where)
        tool, *arguments = shlex.split(line)
        return self.kubectl(*arguments) if tool == "kubectl" else self.workspace.must(*arguments)

    def follow_steps(self, said=None):
        """Run the commands that the messages have on lines of their own, in a shell."""
        lines = dict.fromkeys(
            re.findall(r"^  ((?:kubectl|pulumi) .*)", said or self.messages, re.MULTILINE)
        )
        assert lines, self.messages
        cache = self.workspace.root / "kubectl"
        self.workspace.script(
            "kubectl", f'exec {toolbox.program("kubectl")} --cache-dir {cache} "$@"'
        )
        done = self.workspace.shell("\n".join(lines))
        assert done.returncode == 0, done.stdout + done.stderr

    def paste(self, start):
        """The program gets the printed option that starts so, through `Site.pasted`."""
        self.workspace.env["PASTED"] = re.search(rf"{start}=(True|\[.*\])", self.messages)[0]

    def grow(self, size, name="data"):
        patch = {"spec": {"resources": {"requests": {"storage": size}}}}
        self.kubectl("patch", "pvc", name, "-p", json.dumps(patch))
        wait_for(lambda: self.claim(name)["status"]["capacity"]["storage"] == size, "the resize")

    def create(self, path, body):
        """As an operator would, outside Pulumi."""
        return self.world.clusters["a"].call("POST", path, body)

    def add_claim(self, name="made", owners=(), size="7Gi", namespace=None, **metadata):
        spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}}
        metadata |= {"name": name, "ownerReferences": [*map(reference_to, owners)]}
        path = f"/api/v1/namespaces/{namespace or self.name}/persistentvolumeclaims"
        self.create(path, {"metadata": metadata, "spec": spec})
        self.settle()

    def get(self, kind, name):
        return json.loads(self.kubectl("get", kind, name, "-o", "json"))

    def claim(self, name="data"):
        return next(c for c in self.mine(CLAIMS) if c["metadata"]["name"] == name)

    def mine(self, path):
        return [
            item
            for cluster in self.world.clusters.values()
            for item in cluster.items(path)
            if self.name in item["metadata"]["name"] + item["metadata"].get("namespace", "")
        ]

    def settle(self):
        """Until every StatefulSet has its claims, and every claim its volume."""

        def settled():
            sets = all(
                s["status"].get("replicas") == s["spec"]["replicas"] for s in self.mine(SETS)
            )
            return sets and all(c["status"]["phase"] == "Bound" for c in self.mine(CLAIMS))

        wait_for(settled, "the claims to be bound")

    def objects(self):
        """UID to name, for this stack's objects that hold data and are not being deleted."""
        custom = [
            f"/apis/{crd['spec']['group']}/v1/{crd['spec']['names']['plural']}"
            for crd in self.world.clusters["a"].items(CRDS)
            if f"{crd['spec']['group']}/Thing" in json.dumps(self.config)
        ]
        return {
            item["metadata"]["uid"]: f"{path.rpartition('/')[2]}/{item['metadata']['name']}"
            for path in ("/api/v1/namespaces", "/api/v1/persistentvolumes", CLAIMS, CRDS, *custom)
            for item in self.mine(path)
            if "deletionTimestamp" not in item["metadata"]
            and not item["metadata"]["name"].startswith(PROVISIONED)
        }

    def lost(self, before):
        now = self.objects()
        return sorted(name for uid, name in before.items() if uid not in now)

    def stored_specs(self):
        """After a write, which stores each object under the present schema."""
        self.kubectl(
            "annotate",
            "--all",
            "--overwrite",
            f"things.{self.name}.example.com",
            f"a={secrets.token_hex(4)}",
        )
        return [item.get("spec") for item in self.mine(f"/apis/{self.name}.example.com/v1/things")]

    def volume_phases(self):
        return [item["status"]["phase"] for item in self.mine("/api/v1/persistentvolumes")]

    def claims_in_use(self):
        """Each template's, by tens of ordinals, so that a mere scale-down changes nothing."""
        return {
            (
                cluster_name,
                template["metadata"]["name"],
                item["metadata"]["name"],
                item["spec"].get("ordinals", {}).get("start", 0) // 10,
            )
            for cluster_name, cluster in self.world.clusters.items()
            for item in cluster.items(SETS)
            if self.name in item["metadata"]["namespace"]
            for template in item["spec"].get("volumeClaimTemplates", [])
        }
