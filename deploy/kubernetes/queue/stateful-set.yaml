- {op: replace, path: /kind, value: StatefulSet}
- {op: remove, path: /spec/strategy}
- {op: add, path: /spec/replicas, value: 2}
- {op: add, path: /spec/serviceName, value: spanform}
- {op: add, path: /spec/podManagementPolicy, value: Parallel}
- op: add
  path: /spec/template/spec/containers/0/volumeMounts/-
  value: {name: queue, mountPath: /var/lib/spanform}
- op: add
  path: /spec/volumeClaimTemplates
  value:
    - metadata: {name: queue}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
