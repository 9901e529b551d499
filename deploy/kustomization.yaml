# Workers and servers for a Kafka and a Postgres that you already run. See docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: probanda
resources: [worker.yaml, server.yaml]

images:
  - name: probanda
    newName: registry.example.com/probanda
    newTag: 0.1.0

# A generated name ends in a hash of the contents, so applying a change restarts the pods.
configMapGenerator:
  - name: probanda-settings
    literals:
      - PROBANDA_BROKER=kafka:9092
      - PROBANDA_DATABASE=postgresql+psycopg://probanda@postgres:5432/probanda
      - PROBANDA_NAMESPACE=probanda
  - name: probanda-config
    files: [config.toml]
