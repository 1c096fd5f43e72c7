#!/usr/bin/env bash
# Builds the fuzz targets into $OUT, with their seeds and the one library that the runner lacks.
set -euo pipefail

cargo fuzz build --sanitizer "${SANITIZER:-none}"
cp -L "$(pkg-config --variable=libdir z3)"/libz3.so.4 "$OUT"

for target in $(cargo fuzz list); do
  cp "${CARGO_TARGET_DIR:-target}/x86_64-unknown-linux-gnu/release/$target" "$OUT"
  # shellcheck disable=SC2016 # $ORIGIN is for the dynamic linker.
  patchelf --set-rpath '$ORIGIN' "$OUT/$target"
  zip -qj "$OUT/${target}_seed_corpus.zip" "$(scripts/seeds.sh "$target")"/*
done
