apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - crd/seatrial.dev_appoperations.yaml
  - crd/seatrial.dev_apps.yaml
  - crd/seatrial.dev_mysqlclusters.yaml
  - operator/namespace.yaml
  - rbac/role.yaml
  - rbac/account.yaml
  - operator/deployment.yaml
# It says that the variable IMAGE names an image too.
configurations: [operator/images.yaml]
images:
  - name: seatrial-operator
    newTag: dev
