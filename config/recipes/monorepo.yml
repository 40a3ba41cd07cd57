# One job and one comment for each named target of porchlight.toml. A site with an output folder is compared with
# the base commit's build, and one without with its committed baseline.
name: Porchlight

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: porchlight-${{ github.ref }}
  cancel-in-progress: true

jobs:
  porchlight:
    runs-on: ubuntu-latest
    name: ${{ matrix.name }}
    strategy:
      fail-fast: false
      matrix:
        include:
          # sites
          - name: docs
            build: npm ci && cd apps/docs && npm run build
            output: apps/docs/dist
          - name: shop
            build: npm ci && cd apps/shop && npm run build
            output: ""
          # end sites
    env:
      BUILD: ${{ matrix.build }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
          submodules: recursive
          fetch-depth: 2
      # toolchain
      - uses: actions/setup-node@v6
        with:
          node-version: lts/*
      # end toolchain
      - name: Build the base commit
        if: matrix.output != ''
        run: |
          git worktree add --detach "$RUNNER_TEMP/base" HEAD^1
          cd "$RUNNER_TEMP/base"
          git submodule update --init --recursive
          bash -ec "$BUILD"
      - name: Build the pull request
        run: bash -ec "$BUILD"
      - uses: REPLACE_WITH/PORCHLIGHT_REPOSITORY@main
        with:
          name: ${{ matrix.name }}
          against: ${{ matrix.output && format('{0}/base/{1}', runner.temp, matrix.output) || '' }}
