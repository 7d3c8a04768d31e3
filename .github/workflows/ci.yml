name: CI

on:
  pull_request:
  push:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt
      - name: Let Chromium make its sandbox
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  test:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      CARGO_PROFILE_DEV_DEBUG: "false"
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 --profile minimal
      - run: cargo test --locked --no-fail-fast
