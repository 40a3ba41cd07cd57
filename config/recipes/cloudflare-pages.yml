# Waits for Cloudflare Pages to deploy the pull request, and compares that with the deployment of its base commit.
# It needs the variables CLOUDFLARE_ACCOUNT_ID and CLOUDFLARE_PAGES_PROJECT, and the secret CLOUDFLARE_API_TOKEN.
# Behind Cloudflare Access, also store a service token as CF_ACCESS_CLIENT_ID and CF_ACCESS_CLIENT_SECRET.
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
        env:
          CF_ID: ${{ secrets.CF_ACCESS_CLIENT_ID }}
          CF_SECRET: ${{ secrets.CF_ACCESS_CLIENT_SECRET }}
        with:
          host: cloudflare-pages
          project: ${{ vars.CLOUDFLARE_ACCOUNT_ID }}/${{ vars.CLOUDFLARE_PAGES_PROJECT }}
          host-token: ${{ secrets.CLOUDFLARE_API_TOKEN }}
          args: --preview
          wait: 60s
          headers: |
            CF-Access-Client-Id: env:CF_ID
            CF-Access-Client-Secret: env:CF_SECRET
          against-headers: |
            CF-Access-Client-Id: env:CF_ID
            CF-Access-Client-Secret: env:CF_SECRET
