# Workers for memward-fleet. They run the programs that they are sent: see docs/fleet.md.
# Set the image, the addresses and the network's peers, then:
#   kubectl create namespace memward
#   kubectl -n memward create secret generic memward-worker --from-literal AWS_ACCESS_KEY_ID=... --from-literal AWS_SECRET_ACCESS_KEY=...
#   kubectl -n memward apply -f workers.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: memward-worker
spec:
  replicas: 4
  selector:
    matchLabels: {app: memward-worker}
  template:
    metadata:
      labels: {app: memward-worker}
    spec:
      # With gVisor or Kata on the cluster, name it here: a target then has no way to the node's kernel.
      # runtimeClassName: gvisor
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          # Built from the Dockerfile. Submitters need the same memward-fleet and Z3.
          image: registry.example.com/memward:VERSION
          command: [memward-fleet, worker]
          workingDir: /tmp
          env:
            - {name: TEMPORAL_ADDRESS, value: "temporal-frontend.temporal:7233"}
            - {name: MEMWARD_BUCKET, value: "s3://memward"}
            - {name: AWS_REGION, value: us-east-1}
            - {name: AWS_EC2_METADATA_DISABLED, value: "true"}
            - {name: HOME, value: /tmp}
          envFrom:
            - secretRef: {name: memward-worker}
          # The threads follow the CPU limit. Each may run a target of up to 2 GB.
          resources:
            requests: {cpu: "2", memory: 6Gi}
            limits: {cpu: "2", memory: 6Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: scratch
          emptyDir: {sizeLimit: 20Gi}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: memward-worker
spec:
  podSelector:
    matchLabels: {app: memward-worker}
  policyTypes: [Ingress, Egress]
  egress:
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: kube-system}
      ports:
        - {protocol: UDP, port: 53}
        - {protocol: TCP, port: 53}
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: temporal}
      ports:
        - {protocol: TCP, port: 7233}
    # The bucket. Put its own range in place of this one, which is for examples and leads nowhere.
    - to:
        - ipBlock: {cidr: 203.0.113.0/24}
      ports:
        - {protocol: TCP, port: 443}
