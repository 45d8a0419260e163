name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # The Makefile gets the wasm toolchain and the tests' servers through micromamba.
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
