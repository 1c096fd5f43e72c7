# Tests a pull request to LLVM against its base, and fails only on what the base gets right.
# A repository of LLVM calls it from a workflow of its own; see docs/campaigns.md.
name: llvm-pull-request

on:
  workflow_call:
    inputs:
      ehfuzz:
        description: The repository of ehfuzz, as OWNER/NAME
        type: string
        required: true
      time:
        description: The length of the campaign
        type: string
        default: 20m

permissions:
  contents: read

jobs:
  compare:
    runs-on: ubuntu-latest
    container: rust:1-bookworm
    steps:
      # The pull request merged into its base, which is the first parent.
      - uses: actions/checkout@v4
        with:
          path: llvm-project
          fetch-depth: 2
      - uses: actions/checkout@v4
        with:
          repository: ${{ inputs.ehfuzz }}
          path: ehfuzz
      - run: make -C ehfuzz build && apt-get update && apt-get install -y ninja-build
      - name: Build the base, and then what the pull request changes
        run: |
          merged=$(git -C llvm-project rev-parse HEAD)
          build() {
            git -C llvm-project checkout --quiet "$2"
            cmake -S llvm-project/llvm -B build -G Ninja -DCMAKE_BUILD_TYPE=Release \
              -DLLVM_ENABLE_ASSERTIONS=ON -DLLVM_TARGETS_TO_BUILD='X86;AArch64'
            ninja -C build opt llc
            install -D -t "$1" build/bin/opt build/bin/llc
          }
          build base "$merged^"
          build head "$merged"
      - run: >-
          ehfuzz/target/release/ehfuzz run --subject llvm:head --baseline llvm:base
          --seed "$GITHUB_RUN_NUMBER" --time "$TIME" --max-inconclusive 2 --out campaign
        env:
          TIME: ${{ inputs.time }}
      - run: ehfuzz/target/release/ehfuzz report campaign
        if: ${{ !cancelled() }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: campaign
          path: campaign
