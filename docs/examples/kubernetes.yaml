# Attaches on every node from an init container. Not tested on Kubernetes.
#
# It needs an image of your own, named here as "fabprobe": Debian 12 with the package installed.
# The topology comes from `kubectl create configmap fabprobe --from-file=topology.yaml`. A ConfigMap
# holds 1 MiB, so gzip a larger one, or put each node's plan on the node.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: fabprobe
spec:
  selector:
    matchLabels: {app: fabprobe}
  template:
    metadata:
      labels: {app: fabprobe}
    spec:
      hostNetwork: true
      initContainers:
        - name: attach
          image: fabprobe
          command: ["fabprobe", "attach", "--topology", "/etc/fabprobe/topology.yaml", "--node", "$(NODE)"]
          env:
            - name: NODE
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          securityContext: {privileged: true}
          volumeMounts:
            - {name: bpffs, mountPath: /sys/fs/bpf}
            - {name: topology, mountPath: /etc/fabprobe, readOnly: true}
      # A pod needs a container, and this one serves `kubectl exec POD -- fabprobe snapshot`.
      # Nothing detaches when the pod ends, so a rollout keeps the history. Run `fabprobe detach`
      # in each pod before deleting the DaemonSet.
      terminationGracePeriodSeconds: 1
      containers:
        - name: shell
          image: fabprobe
          command: ["sleep", "infinity"]
          securityContext: {privileged: true}
          volumeMounts:
            - {name: bpffs, mountPath: /sys/fs/bpf}
      volumes:
        - name: bpffs
          hostPath: {path: /sys/fs/bpf, type: Directory}
        - name: topology
          configMap: {name: fabprobe}
