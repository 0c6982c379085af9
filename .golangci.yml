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
