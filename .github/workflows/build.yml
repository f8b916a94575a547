name: Test and package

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
  build:
    strategy:
      fail-fast: false
      matrix:
        # A package needs at least the C library that it was built with, so this Ubuntu is an old one.
        system: [ubuntu-22.04, macos-26, windows-2025]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 150
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup update stable --no-self-update
      - uses: Swatinem/rust-cache@v2
      - if: runner.os != 'Windows'
        run: scripts/test
      - if: runner.os == 'Windows'
        shell: powershell
        run: scripts/test.ps1
      - if: runner.os == 'macOS'
        run: cargo test --locked -p bezel-mlx --features mlx
      - run: scripts/package
      - uses: actions/upload-artifact@v4
        with:
          name: bezel-${{ runner.os }}
          if-no-files-found: error
          path: |
            target/release/bundle/deb/*.deb
            target/release/bundle/dmg/*.dmg
            target/release/bundle/nsis/*.exe

  licences:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: EmbarkStudios/cargo-deny-action@v2
        with:
          command: check licenses sources
