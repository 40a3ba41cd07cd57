# GitHub Pages has no previews, so a pull request's build is compared with its base commit's. A push is published.
# For a project site, set public_origin = "https://OWNER.github.io/REPOSITORY/" in porchlight.toml.
name: Pages

on:
  pull_request:
  push:
    branches: [main]

env:
  BUILD: npm ci && npm run build
  OUTPUT: dist

jobs:
  build:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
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
        if: github.event_name == 'pull_request'
        run: |
          git worktree add --detach "$RUNNER_TEMP/base" HEAD^1
          cd "$RUNNER_TEMP/base"
          git submodule update --init --recursive
          bash -ec "$BUILD"
      - name: Build this commit
        run: bash -ec "$BUILD"
      - uses: REPLACE_WITH/PORCHLIGHT_REPOSITORY@main
        with:
          install-only: ${{ github.event_name == 'push' }}
          target: ./${{ env.OUTPUT }}
          against: ${{ runner.temp }}/base/${{ env.OUTPUT }}
      - if: github.event_name == 'push'
        uses: actions/upload-pages-artifact@v5
        with:
          path: ${{ env.OUTPUT }}
          # Otherwise /.well-known is left out, and the published site is not the one that was judged.
          include-hidden-files: true

  publish:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment: github-pages
    steps:
      - uses: actions/deploy-pages@v4
