apiVersion: seatrial.dev/v1
kind: Setup
description: No app has a workload or a pod unless each App that it depends on has a ready pod that is not ending.
extends: images.yaml
always:
  - check: |
      objects('app').all(app,
        (object('deployment/' + app.metadata.name) == null &&
         object('statefulset/' + app.metadata.name) == null &&
         objects('pod', 'seatrial.dev/app=' + app.metadata.name).size() == 0) ||
        app.spec.?dependsOn.orValue([]).filter(d, d.kind == 'App').all(dependency,
          objects('pod', 'seatrial.dev/app=' + dependency.name).exists(pod,
            !has(pod.metadata.deletionTimestamp) &&
            pod.?status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True'))))
