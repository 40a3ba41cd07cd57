# Builds the pull request and its base commit, and compares the two folders. It needs no secret and no baseline.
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
  OUTPUT: dist

jobs:
  porchlight:
    runs-on: ubuntu-latest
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
        run: |
          git worktree add --detach "$RUNNER_TEMP/base" HEAD^1
          cd "$RUNNER_TEMP/base"
          git submodule update --init --recursive
          bash -ec "$BUILD"
      - name: Build the pull request
        run: bash -ec "$BUILD"
      - uses: REPLACE_WITH/PORCHLIGHT_REPOSITORY@main
        with:
          target: ./${{ env.OUTPUT }}
          against: ${{ runner.temp }}/base/${{ env.OUTPUT }}
