# Builds the pull request, starts its server and compares it with the committed baseline.
# porchlight.toml holds `target` and `start`. Record the baseline with `porchlight baseline`.
# If every commit is deployed somewhere, compare with the base commit's deployment instead.
name: Porchlight

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: porchlight-${{ github.ref }}
  cancel-in-progress: true

env:
  BUILD: npm ci && npm run build

jobs:
  porchlight:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
          submodules: recursive
      # toolchain
      - uses: actions/setup-node@v6
        with:
          node-version: lts/*
      # end toolchain
      - name: Build the pull request
        run: bash -ec "$BUILD"
      - uses: REPLACE_WITH/PORCHLIGHT_REPOSITORY@main
