# Attaches on every node from an init container, and then writes metrics for node_exporter's textfile
# collector. No kubelet has run it.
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
      # GPU nodes are tainted to keep other work off them, and a node that is set aside for a faulty
      # link must go on probing, to prove its repair. Add a nodeSelector if some nodes have no fabric.
      tolerations:
        - operator: Exists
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
      # This container also serves `kubectl exec POD -- fabprobe snapshot`.
      # Nothing detaches when the pod ends, so a rollout keeps the history. Run `fabprobe detach`
      # in each pod before deleting the DaemonSet.
      terminationGracePeriodSeconds: 1
      containers:
        - name: metrics
          image: fabprobe
          command: ["sh", "-c", "while :; do fabprobe metrics --out /textfiles/fabprobe.prom; sleep 30; done"]
          resources:
            requests: {cpu: 10m, memory: 32Mi}
          securityContext: {privileged: true}
          volumeMounts:
            - {name: bpffs, mountPath: /sys/fs/bpf}
            - {name: textfiles, mountPath: /textfiles}
      volumes:
        # The folder of node_exporter's --collector.textfile.directory.
        - name: textfiles
          hostPath: {path: /var/lib/prometheus/node-exporter, type: DirectoryOrCreate}
        - name: bpffs
          hostPath: {path: /sys/fs/bpf, type: Directory}
        - name: topology
          configMap: {name: fabprobe}
