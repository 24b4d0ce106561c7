name: test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    # Debian packages Chromium as an ordinary program; Ubuntu only as a snap.
    container: golang:1.26-bookworm
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # The checkout belongs to another user than the container's.
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: actions/cache@v4
        with:
          path: |
            /go/pkg/mod
            ~/.cache/go-build
            ~/.cache/zonekeel
          key: test-${{ hashFiles('go.sum', 'hack/tools.sh') }}
      - run: .ci/run

  image:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: make image IMAGE=zonekeel:test
      - run: docker run --rm --read-only --network none zonekeel:test demo --once
