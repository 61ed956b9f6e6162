"""A Namespace leaves the program. That is harmless only if the cluster shows it to be empty."""

from tests.e2e.support.case import allow, case, refuse

ONLY_A_CLUSTER_SHOWS_IT = {"real_only": "a list of the Namespace", "harness_refuses": True}


def stateless(s):
    if not s.stage:
        s.stateless_deployment()
        s.config_map("a")
        s.secret("a")


@case(allow(), old=True, empties_its_namespace=True, **ONLY_A_CLUSTER_SHOWS_IT)
def namespace_removed_with_only_its_stateless_objects(s):
    stateless(s)


@case(allow(), helm=True, empties_its_namespace=True, harness_refuses=True)
def namespace_removed_with_a_stateless_release(s):
    if not s.stage:
        s.release({"persistence": {"enabled": False}})


@case(refuse("no-replace", "with everything in it"))
def empty_namespace_renamed(s):
    s.namespace(name=s.edit(s.name, s.named("new")))


def add_a_custom_resource(stack):
    topic = {"apiVersion": "kafka.strimzi.io/v1", "kind": "KafkaTopic", "metadata": {"name": "a"}}
    stack.create(f"/apis/kafka.strimzi.io/v1/namespaces/{stack.name}/kafkatopics", topic)


@case(refuse("no-delete", "(has KafkaTopic a)"), prepare=add_a_custom_resource)
def namespace_removed_with_a_custom_resource_of_someone_else(s):
    stateless(s)


def add_a_secret(stack):
    stack.kubectl("create", "secret", "generic", "theirs", "--from-literal=a=b")


@case(refuse("no-delete", "(has Secret theirs)"), prepare=add_a_secret)
def namespace_removed_with_a_secret_of_someone_else(s):
    stateless(s)


@case(refuse("no-delete", "(has ConfigMap settings)"), real_only="a list of the Namespace")
def namespace_removed_with_a_retained_object(s):
    if not s.stage:
        s.config_map("a", retain_on_delete=True)
