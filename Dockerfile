FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
# With .git, so that reports name the commit.
COPY . .
RUN go build -trimpath -o /out/ctperf ./cmd/ctperf

# Debian's UCX has no CUDA. This one needs the CUDA runtime but does not pull it
# in, and version 12 suits more drivers than 13.
FROM mambaorg/micromamba:2.8.1 AS ucx
USER root
RUN micromamba create -y -p /opt/ucx --override-channels -c conda-forge ucx=1.22 cuda-cudart cuda-version=12 \
    && test -e /opt/ucx/lib/ucx/libuct_cuda.so.0

FROM debian:bookworm-slim
# The same path as above: conda writes it into the libraries.
COPY --from=ucx /opt/ucx /opt/ucx
COPY --from=build /out/ctperf /usr/local/bin/
ENV PATH=$PATH:/opt/ucx/bin \
    LD_LIBRARY_PATH=/opt/ucx/lib \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility
ENTRYPOINT ["ctperf"]
