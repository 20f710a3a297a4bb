# Copy this to .github/workflows/, and set BUILD. It uploads findings to code scanning, and fails only on new ones.
# In the repository's settings, set the variable MEMWARD_DEB_URL to where you keep the .deb of "make package".
name: memward

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read
  security-events: write
  actions: read # the upload needs it in a private repository

env:
  BUILD: make

jobs:
  scan:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # --diff needs the merge base
          persist-credentials: false

      - name: Install memward
        env:
          DEB_URL: ${{ vars.MEMWARD_DEB_URL }}
        run: |
          curl -fsSL -o "$RUNNER_TEMP/memward.deb" "${DEB_URL:?set the variable MEMWARD_DEB_URL}"
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends "$RUNNER_TEMP/memward.deb"
          memward doctor

      # Code scanning closes the alerts that an upload lacks, so this scan leaves out only what the baseline accepts.
      - name: Scan
        run: memward scan --build "$BUILD" --format sarif --report memward.sarif --fail-on none

      - uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: memward.sarif
          category: memward

      # New is what neither the base nor memward-baseline.json has. The first scan's work is used again.
      # A first or forced push has no base to compare with.
      - name: Fail on new findings
        if: ${{ !github.event.created && !github.event.forced }}
        env:
          BASE: ${{ github.event.pull_request.base.sha || github.event.before }}
        run: memward scan --build "$BUILD" --diff "$BASE"
