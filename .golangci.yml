version: "2"
run:
  timeout: 15m
linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - misspell
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
  settings:
    depguard:
      rules:
        harness:
          files: ["**/internal/**", "**/sim/**", "**/cmd/seatrial/**", "!**/controllers/**"]
          deny:
            - pkg: github.com/seatrial/seatrial/controllers
              desc: the harness knows nothing of the bundled operator
        operator:
          files: ["**/controllers/**", "**/cmd/seatrial-operator/**"]
          deny:
            - pkg: github.com/seatrial/seatrial/internal
              desc: the bundled operator gets nothing that a stranger's would not
            - pkg: github.com/seatrial/seatrial/sim
              desc: the bundled operator gets nothing that a stranger's would not
        # The folders of internal, from the bottom up. Each is closed to those before it, though not to their tests.
        host:
          files: ["${base-path}/internal/{phrase}/**", "!$test"]
          deny: [{pkg: github.com/seatrial/seatrial/internal/host, desc: imports go downwards}]
        scenario:
          files: ["${base-path}/internal/{phrase,host}/**", "!$test"]
          deny: [{pkg: github.com/seatrial/seatrial/internal/scenario, desc: imports go downwards}]
        history:
          files: ["${base-path}/internal/{phrase,host,scenario}/**", "!$test"]
          deny: [{pkg: github.com/seatrial/seatrial/internal/history, desc: imports go downwards}]
        check:
          files: ["${base-path}/internal/{phrase,host,scenario,history}/**", "!$test"]
          deny: [{pkg: github.com/seatrial/seatrial/internal/check, desc: imports go downwards}]
        database:
          files: ["${base-path}/internal/{phrase,host,scenario,history,check}/**", "!$test"]
          deny: [{pkg: github.com/seatrial/seatrial/internal/database, desc: imports go downwards}]
        network:
          files: ["${base-path}/internal/{phrase,host,scenario,history,check,database}/**", "!$test"]
          deny: [{pkg: github.com/seatrial/seatrial/internal/network, desc: imports go downwards}]
        runtime:
          files: ["${base-path}/internal/{phrase,host,scenario,history,check,database,network}/**", "!$test"]
          deny: [{pkg: github.com/seatrial/seatrial/internal/runtime, desc: imports go downwards}]
        cluster:
          files: ["${base-path}/internal/{phrase,host,scenario,history,check,database,network,runtime}/**", "!$test"]
          deny: [{pkg: github.com/seatrial/seatrial/internal/cluster, desc: imports go downwards}]
        apiproxy:
          files: ["${base-path}/internal/{phrase,host,scenario,history,check,database,network,runtime,cluster}/**", "!$test"]
          deny: [{pkg: github.com/seatrial/seatrial/internal/apiproxy, desc: imports go downwards}]
        launcher:
          files: ["${base-path}/internal/{phrase,host,scenario,history,check,database,network,runtime,cluster,apiproxy}/**", "!$test"]
          deny: [{pkg: github.com/seatrial/seatrial/internal/launcher, desc: imports go downwards}]
        step:
          files: ["${base-path}/internal/{phrase,host,scenario,history,check,database,network,runtime,cluster,apiproxy,launcher}/**", "!$test"]
          deny: [{pkg: github.com/seatrial/seatrial/internal/step, desc: imports go downwards}]
        report:
          files: ["${base-path}/internal/{phrase,host,scenario,history,check,database,network,runtime,cluster,apiproxy,launcher,step}/**", "!$test"]
          deny: [{pkg: github.com/seatrial/seatrial/internal/report, desc: imports go downwards}]
        runner:
          files: ["${base-path}/internal/{phrase,host,scenario,history,check,database,network,runtime,cluster,apiproxy,launcher,step,report}/**", "!$test"]
          deny: [{pkg: github.com/seatrial/seatrial/internal/runner, desc: imports go downwards}]
        explore:
          files: ["${base-path}/internal/{phrase,host,scenario,history,check,database,network,runtime,cluster,apiproxy,launcher,step,report,runner}/**", "!$test"]
          deny: [{pkg: github.com/seatrial/seatrial/internal/explore, desc: imports go downwards}]
        scaffold:
          files: ["${base-path}/internal/{phrase,host,scenario,history,check,database,network,runtime,cluster,apiproxy,launcher,step,report,runner,explore}/**", "!$test"]
          deny: [{pkg: github.com/seatrial/seatrial/internal/scaffold, desc: imports go downwards}]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [comments, std-error-handling]
    rules:
      # Ginkgo and Gomega are meant to be dot-imported.
      - path: _test\.go
        text: dot.imports
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
