version: 2
project_name: seatrial

builds:
  - &build
    id: seatrial
    main: ./cmd/seatrial
    binary: seatrial
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    # The version is not set here: the go command takes it from the tag.
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *build
    id: seatrial-operator
    main: ./cmd/seatrial-operator
    binary: seatrial-operator

# One archive holds both commands, since a scenario's `command` is looked for beside seatrial.
archives:
  - formats: [tar.gz]
    name_template: "seatrial_{{ .Os }}_{{ .Arch }}"
    files: [LICENSE, README.md, docs]

checksum:
  name_template: checksums.txt
