# Copy this to .github/workflows/seatrial.yaml in an operator's repository.
name: Seatrial

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  SEATRIAL: github.com/seatrial/seatrial/cmd/seatrial@latest # Pin a version.

jobs:
  shard:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3]
    env:
      INDEX: ${{ matrix.shard }}
      COUNT: ${{ strategy.job-total }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: stable
      - uses: actions/cache@v4
        with:
          path: ~/.cache/seatrial
          key: seatrial-${{ runner.arch }}-${{ env.SEATRIAL }}
      - run: go install "$SEATRIAL"
        id: install
      - run: seatrial run scenarios --shard "$INDEX/$COUNT" --out "shards/run-$INDEX"
      - run: seatrial explore scenarios/lifecycle.yaml --budget 10m --shard "$INDEX/$COUNT" --out "shards/explore-$INDEX"
        if: ${{ !cancelled() && steps.install.outcome == 'success' }} # Also after a scenario has failed.
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: shards

  report:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5 # The findings' paths lead into the project.
      - uses: actions/setup-go@v6
        with:
          go-version: stable
      - run: go install "$SEATRIAL"
      - uses: actions/download-artifact@v5
        with:
          pattern: shard-*
          path: shards
          merge-multiple: true
      - run: seatrial report shards --out seatrial-out
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: seatrial-report
          path: seatrial-out
