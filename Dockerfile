FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
# With .git, so that reports name the commit.
COPY . .
RUN go build -buildvcs=true -trimpath -o /out/ctperf ./cmd/ctperf

# Debian's UCX has no CUDA. This one needs the CUDA runtime but does not pull it
# in, nor does libcufile pull in libnuma. CUDA 12 suits more drivers than 13.
FROM mambaorg/micromamba:2.8.1 AS ucx
USER root
RUN micromamba create -y -p /opt/ucx --override-channels -c conda-forge \
        ucx=1.22 cuda-cudart libcufile libnuma cuda-version=12 \
    && test -e /opt/ucx/lib/ucx/libuct_cuda.so.0

FROM debian:bookworm-slim
# The same path as above: conda writes it into the libraries.
COPY --from=ucx /opt/ucx /opt/ucx
COPY --from=build /out/ctperf /usr/local/bin/
# GKE mounts the driver in /usr/local/nvidia, and does not tell the loader.
ENV PATH=$PATH:/opt/ucx/bin:/usr/local/nvidia/bin
ENV LD_LIBRARY_PATH=/opt/ucx/lib:/usr/local/nvidia/lib64
# Without this, enroot mounts no driver. NVIDIA's device plugin and DRA driver
# replace it. A pod that asks for no GPU should set it to "void".
ENV NVIDIA_VISIBLE_DEVICES=all
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
# Fail the build, and not the first run, if a library does not load.
RUN ctperf version | grep -E '^ *libucp +1\.' && ctperf version | grep -E '^ *libcufile +/opt/ucx/'
ENTRYPOINT ["ctperf"]
