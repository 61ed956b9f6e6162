import pulumi_kubernetes as k8s

provider = k8s.Provider("production", context="production")
