name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    container:
      # .ci/run needs Debian 12's PostgreSQL 15, pglogical and Chromium.
      image: debian:12
      # --init reaps stopped servers, and the test clusters live in /dev/shm.
      options: --init --shm-size=4g
    env:
      LANG: C.UTF-8
    steps:
      - name: Install git and Python
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends bzip2 ca-certificates git python3 python3-venv
          # The checkout belongs to the runner's user, and the container runs as root.
          git config --system --add safe.directory '*'
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
          generate-run-shell: false
      - run: .ci/run
