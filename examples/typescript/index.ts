import { K3sCluster } from "@pulumi/kube-hetzner";
import * as k8s from "@pulumi/kubernetes";

const cluster = new K3sCluster("shop", { nodePools: { web: { count: 1 } } });

const provider = new k8s.Provider("kubernetes", {
  kubeconfig: cluster.kubeconfig,
  clusterIdentifier: cluster.clusterId,
  skipUpdateUnreachable: true,
});
const inCluster = { provider, deletedWith: cluster };

new k8s.core.v1.Namespace("app", { metadata: { name: "app" } }, inCluster);

export const workerAddress = cluster.nodes.apply((nodes) => nodes["web-0"].privateIp);
export const kubeconfig = cluster.kubeconfig;
export const kubeHetzner = cluster.stackOutputs;
