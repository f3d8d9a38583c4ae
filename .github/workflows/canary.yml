# Debian, Docker and the kernel change under walledbox. Each day this builds the image afresh and tries every wall.
name: Canary

on:
  schedule:
    # Not at the top of the hour, when GitHub drops the most runs.
    - cron: "37 5 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: canary

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      # The runner has no image of walledbox's, so this builds one from today's packages.
      - name: Build the image and start a box
        run: ./walledbox start --box canary
      - name: Try every wall
        run: ./walledbox check --box canary
