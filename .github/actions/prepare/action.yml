name: Prepare
description: Installs what the Makefile starts from, and restores the downloads and the compiled dependencies.

runs:
  using: composite
  steps:
    - uses: actions/setup-python@v5
      with:
        python-version: "3.11"
    # The Makefile gets the wasm toolchain and the tests' servers through micromamba.
    - uses: mamba-org/setup-micromamba@v2
    - uses: actions/cache@v4
      with:
        key: ${{ github.job }}-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles('Cargo.lock', 'Cargo.toml', '.ci/*', 'tests/requirements.txt', '**/package-lock.json') }}
        restore-keys: ${{ github.job }}-${{ runner.os }}-${{ runner.arch }}-
        path: |
          ~/.cache/toolrail
          ~/.cache/uv
          ~/.cargo/registry
          ~/.npm
          target
