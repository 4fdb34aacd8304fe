# Build from the repository's root: docker build -f deploy/Dockerfile -t npc-registry:0.1.0 .
# Both stages are Debian 13, because the binaries link its glibc and libssl.
FROM rust:1.95-trixie AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target \
    cargo build --release --locked -p npc-registry -p npc-scheduler -p npcctl \
    && install -D -t /out target/release/npc-registry target/release/npc-scheduler target/release/npcctl

FROM gcr.io/distroless/cc-debian13:nonroot
COPY --from=build /out/ /usr/local/bin/
COPY LICENSE /usr/share/doc/npc-registry/
# A number, so that Kubernetes can verify runAsNonRoot.
USER 65532:65532
EXPOSE 50051 9090 9091
CMD ["npc-registry"]
