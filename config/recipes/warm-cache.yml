# A pull request can read the default branch's cache, but not another pull request's. Without this workflow, the
# first run of each pull request builds Porchlight again.
name: Porchlight cache

on:
  workflow_dispatch:
  schedule:
    - cron: 17 4 * * 1,4

permissions: {}

jobs:
  porchlight:
    runs-on: ubuntu-latest
    steps:
      - uses: REPLACE_WITH/PORCHLIGHT_REPOSITORY@main
        with:
          install-only: true
