"""The cloud resources that Kubernetes data stands on, by their Pulumi type.

Each type was checked against its provider's published Python SDK. A native provider puts an API
version into some types, as in `google-native:container/v1:Cluster`. The tables leave that out.
"""

import re
from collections.abc import Mapping

# Deleting one of these deletes every claim in it. The value is what a message calls it.
CLUSTERS: Mapping[str, str] = {
    "alicloud:cs/edgeKubernetes:EdgeKubernetes": "ACK cluster",
    "alicloud:cs/kubernetes:Kubernetes": "ACK cluster",
    "alicloud:cs/managedKubernetes:ManagedKubernetes": "ACK cluster",
    "alicloud:cs/serverlessKubernetes:ServerlessKubernetes": "ACK cluster",
    "aws-native:eks:Cluster": "EKS cluster",
    "aws:eks/cluster:Cluster": "EKS cluster",
    "azure-native:containerservice:ManagedCluster": "AKS cluster",
    "azure-native:redhatopenshift:OpenShiftCluster": "OpenShift cluster",
    "azure:containerservice/automaticCluster:AutomaticCluster": "AKS cluster",
    "azure:containerservice/kubernetesCluster:KubernetesCluster": "AKS cluster",
    "azure:redhatopenshift/cluster:Cluster": "OpenShift cluster",
    "civo:index/kubernetesCluster:KubernetesCluster": "Civo cluster",
    "digitalocean:index/kubernetesCluster:KubernetesCluster": "DigitalOcean cluster",
    "exoscale:index/sksCluster:SksCluster": "Exoscale cluster",
    "gcp:container/awsCluster:AwsCluster": "GKE cluster",
    "gcp:container/azureCluster:AzureCluster": "GKE cluster",
    "gcp:container/cluster:Cluster": "GKE cluster",
    "google-native:container:Cluster": "GKE cluster",
    "linode:index/lkeCluster:LkeCluster": "Linode cluster",
    "oci:ContainerEngine/cluster:Cluster": "OKE cluster",
    "openstack:containerinfra/cluster:Cluster": "Magnum cluster",
    "ovh:CloudProject/kube:Kube": "OVHcloud cluster",
    "rancher2:index/cluster:Cluster": "Rancher cluster",
    "rancher2:index/clusterV2:ClusterV2": "Rancher cluster",
    "scaleway:index/kubernetesCluster:KubernetesCluster": "Scaleway cluster",
    "scaleway:kubernetes/cluster:Cluster": "Scaleway cluster",
}

# One of these is guarded only while a PersistentVolume or a StorageClass of the stack refers to it.
DISKS: Mapping[str, str] = {
    "alicloud:ecs/disk:Disk": "ECS disk",
    "alicloud:ecs/ecsDisk:EcsDisk": "ECS disk",
    "alicloud:nas/fileSystem:FileSystem": "NAS file system",
    "aws-native:ec2:Volume": "EBS volume",
    "aws-native:efs:FileSystem": "EFS file system",
    "aws-native:fsx:Volume": "FSx volume",
    "aws:ebs/volume:Volume": "EBS volume",
    "aws:efs/fileSystem:FileSystem": "EFS file system",
    "aws:fsx/lustreFileSystem:LustreFileSystem": "FSx file system",
    "aws:fsx/ontapFileSystem:OntapFileSystem": "FSx file system",
    "aws:fsx/ontapVolume:OntapVolume": "FSx volume",
    "aws:fsx/openZfsFileSystem:OpenZfsFileSystem": "FSx file system",
    "aws:fsx/openZfsVolume:OpenZfsVolume": "FSx volume",
    "aws:fsx/windowsFileSystem:WindowsFileSystem": "FSx file system",
    "azure-native:compute:Disk": "Azure disk",
    "azure-native:netapp:CapacityPoolVolume": "NetApp volume",
    "azure-native:storage:FileShare": "Azure file share",
    "azure:compute/managedDisk:ManagedDisk": "Azure disk",
    "azure:netapp/volume:Volume": "NetApp volume",
    "azure:storage/share:Share": "Azure file share",
    "civo:index/volume:Volume": "Civo volume",
    "digitalocean:index/volume:Volume": "DigitalOcean volume",
    "exoscale:index/blockStorageVolume:BlockStorageVolume": "Exoscale volume",
    "gcp:compute/disk:Disk": "Persistent disk",
    "gcp:compute/regionDisk:RegionDisk": "Persistent disk",
    "gcp:filestore/instance:Instance": "Filestore instance",
    "gcp:netapp/volume:Volume": "NetApp volume",
    "google-native:compute:Disk": "Persistent disk",
    "google-native:compute:RegionDisk": "Persistent disk",
    "google-native:file:Instance": "Filestore instance",
    "hcloud:index/volume:Volume": "Hetzner volume",
    "linode:index/volume:Volume": "Linode volume",
    "oci:Core/volume:Volume": "OCI volume",
    "oci:FileStorage/fileSystem:FileSystem": "OCI file system",
    "openstack:blockstorage/volume:Volume": "Cinder volume",
    "openstack:sharedfilesystem/share:Share": "Manila share",
    "ovh:CloudProject/volume:Volume": "OVHcloud volume",
    "scaleway:block/volume:Volume": "Scaleway volume",
    "scaleway:index/blockVolume:BlockVolume": "Scaleway volume",
    "scaleway:index/fileFilesystem:FileFilesystem": "Scaleway file system",
}

_API_VERSION = re.compile(r"/(v\d\w*|alpha|beta):")


def without_api_version(type_token: str) -> str:
    return _API_VERSION.sub(":", type_token)
