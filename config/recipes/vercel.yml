# Compares each Vercel preview with the deployment of the pull request's base commit.
# For protected deployments, store the Protection Bypass for Automation as the secret VERCEL_AUTOMATION_BYPASS_SECRET.
name: Porchlight

on: deployment_status

permissions:
  contents: read
  deployments: read
  pull-requests: write
  statuses: write

jobs:
  porchlight:
    runs-on: ubuntu-latest
    if: github.event.deployment_status.state == 'success' && startsWith(github.event.deployment.environment, 'Preview')
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: REPLACE_WITH/PORCHLIGHT_REPOSITORY@main
        env:
          BYPASS: ${{ secrets.VERCEL_AUTOMATION_BYPASS_SECRET }}
        with:
          host: github
          args: --preview
          wait: 60s
          headers: "x-vercel-protection-bypass: env:BYPASS"
          against-headers: "x-vercel-protection-bypass: env:BYPASS"
