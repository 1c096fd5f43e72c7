# Builds the targets in fuzz/ with the recipe in .clusterfuzzlite/, and runs them.
name: clusterfuzzlite

on:
  schedule:
    - cron: "43 3 * * *"
  workflow_dispatch:

permissions:
  actions: read
  contents: read

jobs:
  fuzz:
    runs-on: ubuntu-24.04
    steps:
      - uses: google/clusterfuzzlite/actions/build_fuzzers@v1
        with:
          language: rust
          sanitizer: address
          github-token: ${{ secrets.GITHUB_TOKEN }}
      - uses: google/clusterfuzzlite/actions/run_fuzzers@v1
        with:
          language: rust
          sanitizer: address
          mode: batch
          fuzz-seconds: 3600
          github-token: ${{ secrets.GITHUB_TOKEN }}
