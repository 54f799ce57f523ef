# Runs .ci/run: lint, types, the documentation, and the tests on every build.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    container: python:3.15 # Debian, as root: .ci/run installs browsers and compilers with apt-get
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: "26"
      - uses: mamba-org/setup-micromamba@v3
      - run: bash .ci/run
