# This workflow has never run on GitHub, and nothing has ever been built on macOS. Its two commands are tested on Linux.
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
      - uses: ./.github/actions/prepare
      - run: .ci/run

  dist:
    strategy:
      fail-fast: false
      matrix:
        # A wheel needs the C library that it was built with, so Linux builds on the oldest runner.
        os: [ubuntu-22.04, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ./.github/actions/prepare
      - run: make dist
      - name: Try the program and the wheel
        run: |
          dist/host-runner replay --policy policies/bank.yaml examples/demo.jsonl
          python3 -m pip install dist/*.whl
          python3 -c 'import toolrail; toolrail.Guard()'
      - uses: actions/upload-artifact@v4
        with:
          name: toolrail-${{ matrix.os }}
          if-no-files-found: error
          path: |
            dist/*.tar.gz
            dist/*.whl
            dist/SHA256SUMS
