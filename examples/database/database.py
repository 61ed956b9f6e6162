import pulumi
import pulumi_kubernetes as k8s

import cluster

options = pulumi.ResourceOptions(provider=getattr(cluster, "provider", None))

namespace = k8s.core.v1.Namespace("shop", metadata={"name": "shop"}, opts=options)

claim = k8s.core.v1.PersistentVolumeClaim(
    "orders",
    metadata={"name": "orders", "namespace": namespace.metadata.name},
    spec={
        "access_modes": ["ReadWriteOnce"],
        "storage_class_name": "gp2",
        "resources": {"requests": {"storage": "10Gi"}},
    },
    opts=options,
)
