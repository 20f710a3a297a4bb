# memward with clang and Z3. docs/fuzz.md shows batch and interactive use.
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY internal internal
RUN CGO_ENABLED=0 go build -o /memward ./cmd/memward

FROM debian:bookworm-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends clang-19 libclang-rt-19-dev llvm-19 z3 libzydis-dev g++ make cmake \
 && rm -rf /var/lib/apt/lists/*
COPY --from=build /memward /usr/local/bin/memward
RUN ln -s memward /usr/local/bin/memward-cc && ln -s memward /usr/local/bin/memward-c++
WORKDIR /work
ENTRYPOINT ["memward"]
CMD ["--help"]
