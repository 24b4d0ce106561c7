# Generated from deploy/chart by "make manifests".
# In your copy, set --txt-owner-id and --domain-filter, and give the
# ServiceAccount an IAM role: see docs/install.md.
apiVersion: v1
kind: Namespace
metadata:
  name: zonekeel
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: zonekeel
  namespace: "zonekeel"
  labels:
    app.kubernetes.io/instance: zonekeel
    app.kubernetes.io/name: zonekeel
spec:
  maxUnavailable: 1
  # A broken watch makes every replica unready. That must not block a node drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: "zonekeel"
      app.kubernetes.io/instance: "zonekeel"
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: zonekeel
  namespace: "zonekeel"
  labels:
    app.kubernetes.io/instance: zonekeel
    app.kubernetes.io/name: zonekeel
automountServiceAccountToken: true
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "zonekeel:zonekeel"
  labels:
    app.kubernetes.io/instance: zonekeel
    app.kubernetes.io/name: zonekeel
rules:
  - apiGroups: [""]
    resources: [nodes, pods, services]
    verbs: [list, watch]
  - apiGroups: ["discovery.k8s.io"]
    resources: [endpointslices]
    verbs: [list, watch]
  - apiGroups: ["networking.k8s.io"]
    resources: [ingresses]
    verbs: [list, watch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "zonekeel:zonekeel"
  labels:
    app.kubernetes.io/instance: zonekeel
    app.kubernetes.io/name: zonekeel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "zonekeel:zonekeel"
subjects:
  - kind: ServiceAccount
    name: zonekeel
    namespace: "zonekeel"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: "zonekeel-lease"
  namespace: "zonekeel"
  labels:
    app.kubernetes.io/instance: zonekeel
    app.kubernetes.io/name: zonekeel
rules:
  # RBAC cannot limit create to one name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: ["zonekeel"]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: "zonekeel-state"
  namespace: "zonekeel"
  labels:
    app.kubernetes.io/instance: zonekeel
    app.kubernetes.io/name: zonekeel
rules:
  # RBAC cannot limit create to some names.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames:
      - "zonekeel-commands"
      - "zonekeel-freeze"
      - "zonekeel-state"
      - "zonekeel-state-1"
      - "zonekeel-state-2"
      - "zonekeel-state-3"
      - "zonekeel-state-4"
      - "zonekeel-state-5"
      - "zonekeel-state-6"
      - "zonekeel-state-7"
      - "zonekeel-state-8"
      - "zonekeel-state-9"
      - "zonekeel-state-10"
      - "zonekeel-state-11"
      - "zonekeel-state-12"
      - "zonekeel-state-13"
      - "zonekeel-state-14"
      - "zonekeel-state-15"
      - "zonekeel-state-16"
      - "zonekeel-journal"
      - "zonekeel-journal-1"
      - "zonekeel-journal-2"
      - "zonekeel-journal-3"
      - "zonekeel-journal-4"
      - "zonekeel-journal-5"
      - "zonekeel-journal-6"
      - "zonekeel-journal-7"
      - "zonekeel-journal-8"
      - "zonekeel-journal-9"
      - "zonekeel-journal-10"
      - "zonekeel-journal-11"
      - "zonekeel-journal-12"
      - "zonekeel-journal-13"
      - "zonekeel-journal-14"
      - "zonekeel-journal-15"
    verbs: [get, update]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: ["zonekeel-commands"]
    verbs: [watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: "zonekeel-lease"
  namespace: "zonekeel"
  labels:
    app.kubernetes.io/instance: zonekeel
    app.kubernetes.io/name: zonekeel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: "zonekeel-lease"
subjects:
  - kind: ServiceAccount
    name: zonekeel
    namespace: "zonekeel"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: "zonekeel-state"
  namespace: "zonekeel"
  labels:
    app.kubernetes.io/instance: zonekeel
    app.kubernetes.io/name: zonekeel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: "zonekeel-state"
subjects:
  - kind: ServiceAccount
    name: zonekeel
    namespace: "zonekeel"
---
apiVersion: v1
kind: Service
metadata:
  name: zonekeel
  namespace: "zonekeel"
  labels:
    app.kubernetes.io/instance: zonekeel
    app.kubernetes.io/name: zonekeel
spec:
  type: ClusterIP
  selector:
    app.kubernetes.io/name: "zonekeel"
    app.kubernetes.io/instance: "zonekeel"
  ports:
    - name: http
      port: 7979
      targetPort: http
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: zonekeel
  namespace: "zonekeel"
  labels:
    app.kubernetes.io/instance: zonekeel
    app.kubernetes.io/name: zonekeel
spec:
  replicas: 2
  strategy:
    type: RollingUpdate
  selector:
    matchLabels:
      app.kubernetes.io/name: "zonekeel"
      app.kubernetes.io/instance: "zonekeel"
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: zonekeel
        app.kubernetes.io/name: zonekeel
      annotations:
        kubectl.kubernetes.io/default-container: zonekeel
    spec:
      automountServiceAccountToken: true
      securityContext:
        fsGroup: 65534
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: zonekeel
      shareProcessNamespace: false
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: "zonekeel"
                    app.kubernetes.io/instance: "zonekeel"
      containers:
        - name: zonekeel
          image: "ghcr.io/zonekeel/zonekeel:v0.1.0"
          args:
            - "--domain-filter=example.com"
            - "--interval=1m"
            - "--leader-elect"
            - "--leader-elect-lease-name=zonekeel"
            - "--leader-elect-namespace=zonekeel"
            - "--log-format=text"
            - "--log-level=info"
            - "--policy=upsert-only"
            - "--provider=aws"
            - "--registry=txt"
            - "--source=service"
            - "--source=ingress"
            - "--state=required"
            - "--state-name=zonekeel"
            - "--txt-owner-id=my-cluster"
          ports:
            - name: http
              containerPort: 7979
          imagePullPolicy: IfNotPresent
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            initialDelaySeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 10m
              memory: 128Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
            runAsGroup: 65532
            runAsNonRoot: true
            runAsUser: 65532
