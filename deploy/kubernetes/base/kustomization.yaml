apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [devices.yaml, job.yaml]
images:
- {name: ctperf, newName: registry.example/ctperf, newTag: latest}
configMapGenerator:
- {name: ctperf-workload, files: [workload.yaml]}
# git ignores this file. Make it with:
#   echo "CTPERF_TOKEN=$(openssl rand -hex 16)" > token.env
secretGenerator:
- {name: ctperf-token, envs: [token.env]}
