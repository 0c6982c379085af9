apiVersion: seatrial.dev/v1
kind: Scenario
description: A container gets its command, environment, directory and host name from its image and its pod.
extends: ../box.yaml
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: p}
      spec:
        restartPolicy: Never
        hostname: chosen
        containers:
          - {name: neither, image: box.invalid/box}
          - {name: args, image: box.invalid/box, args: [args]}
          - {name: command, image: box.invalid/box, command: [box, say, command]}
          - {name: both, image: box.invalid/box, command: [box, say], args: [both, $(WORD)], env: [{name: WORD, value: expanded}]}
          - name: surroundings
            image: box.invalid/box
            command: [box, env KEPT + env REPLACED + env POD + env HOME + pwd + hostname]
            env: [{name: REPLACED, value: pod}, {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
          - {name: elsewhere, image: box.invalid/box, command: [box, pwd], workingDir: /not/in/image}
  - {expect: pod/p, match: {status: {phase: Succeeded}}}
  - {log: pod/p, matches: ^entrypoint cmd$}
  - {log: pod/p, matches: ^entrypoint args$}
  - {log: pod/p, matches: ^command$}
  - {log: pod/p, matches: ^both expanded$}
  - {log: pod/p, matches: ^/not/in/image$}
  - run: kubectl logs p -c surroundings
    stdout: ^KEPT=image\nREPLACED=pod\nPOD=p\nHOME=/root\n/srv\nchosen\n$
