import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";

const config = new pulumi.Config();
const provider = new k8s.Provider("production", { context: "a" });

const namespace = new k8s.core.v1.Namespace("shop", {
    metadata: { name: config.require("namespace") },
}, { provider });

new k8s.core.v1.PersistentVolumeClaim("orders", {
    metadata: { name: "data", namespace: namespace.metadata.name },
    spec: {
        accessModes: ["ReadWriteOnce"],
        storageClassName: "fast",
        resources: { requests: { storage: "10Gi" } },
    },
}, {
    provider,
    // The claim's options
});

new k8s.helm.v4.Chart("store", {
    name: "app",
    chart: config.require("chart"),
    namespace: namespace.metadata.name,
    values: { greeting: "hello" },
}, {
    provider,
    // The chart's options
});
