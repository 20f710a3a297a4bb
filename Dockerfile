# memward's Debian package, with the tools to build a project. docs/install.md shows its use.
FROM golang:1.26-bookworm AS build
# The image's Go may be older than go.mod asks.
ENV GOTOOLCHAIN=auto
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN scripts/package /dist

FROM debian:bookworm-slim
RUN --mount=from=build,source=/dist,target=/dist \
    apt-get update \
 && apt-get install -y --no-install-recommends /dist/memward_*.deb ca-certificates cmake g++ git make \
 && rm -rf /var/lib/apt/lists/*
WORKDIR /work
ENTRYPOINT ["memward"]
CMD ["--help"]
