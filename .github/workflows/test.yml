name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install tmux and bubblewrap
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes tmux bubblewrap
          # Ubuntu otherwise denies bubblewrap the user namespaces that it needs.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install tmux
        if: runner.os == 'macOS'
        run: brew install tmux
      # With CI set, a test whose counterpart is not installed would fail, and not skip.
      - run: env -u CI bin/test
