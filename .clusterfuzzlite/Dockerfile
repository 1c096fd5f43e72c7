FROM gcr.io/oss-fuzz-base/base-builder-rust:ubuntu-24-04
# The image's nightly is older than the workspace's `rust-version`. Sanitisers need a nightly, and the
# image's build script copies the sources of the standard library.
ENV RUSTUP_TOOLCHAIN=nightly-2026-06-01
RUN rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component rust-src
COPY . $SRC/ehfuzz
WORKDIR $SRC/ehfuzz
RUN scripts/setup.sh build && apt-get update && apt-get install -y patchelf zip
COPY .clusterfuzzlite/build.sh $SRC/
