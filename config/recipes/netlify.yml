# Waits for Netlify to deploy the pull request, and compares that with the deployment of its base commit.
# It needs the variable NETLIFY_SITE (the name before .netlify.app) and the secret NETLIFY_AUTH_TOKEN.
# No header opens Netlify's team login: if previews are behind it, compare built folders instead.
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
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: REPLACE_WITH/PORCHLIGHT_REPOSITORY@main
        with:
          host: netlify
          project: ${{ vars.NETLIFY_SITE }}
          host-token: ${{ secrets.NETLIFY_AUTH_TOKEN }}
          args: --preview
          wait: 60s
