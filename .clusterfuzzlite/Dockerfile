FROM gcr.io/oss-fuzz-base/base-builder-rust:ubuntu-24-04
COPY . $SRC/ehfuzz
WORKDIR $SRC/ehfuzz
RUN scripts/setup.sh build && apt-get install -y patchelf zip
COPY .clusterfuzzlite/build.sh $SRC/
