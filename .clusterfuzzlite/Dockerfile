FROM gcr.io/oss-fuzz-base/base-builder-rust:ubuntu-24-04
COPY . $SRC/ehfuzz
WORKDIR $SRC/ehfuzz
RUN scripts/setup.sh build
COPY .clusterfuzzlite/build.sh $SRC/
