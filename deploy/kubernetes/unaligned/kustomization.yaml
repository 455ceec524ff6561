# The NIC is on another NUMA node than the GPU.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
patches:
- target: {kind: ResourceClaimTemplate, name: ctperf-nic}
  patch: |
    - op: add
      path: /spec/spec/devices/requests/0/exactly/selectors
      value:
      - cel:
          expression: device.attributes["dra.net"].?numaNode.orValue(-1) > 0
