# The name of a class for dranet differs from cluster to cluster, so bring one.
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata:
  name: ctperf-rdma
spec:
  selectors:
  - cel:
      # Reading an attribute that a device lacks would abort the allocation.
      expression: device.driver == "dra.net" && device.attributes["dra.net"].?rdma.orValue(false)
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata:
  name: ctperf-gpu
spec:
  spec:
    devices:
      requests:
      - name: gpu
        exactly:
          deviceClassName: gpu.nvidia.com
          # The drivers name the NUMA node differently, so matchAttribute cannot
          # pair them. The GPU stays on node 0, and each overlay places the NIC.
          selectors:
          - cel:
              expression: device.attributes["resource.kubernetes.io"].?numaNode.orValue(-1) == 0
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata:
  name: ctperf-nic
spec:
  spec:
    devices:
      requests:
      - name: nic
        exactly:
          deviceClassName: ctperf-rdma
