ARG BUILD_IMAGE=docker.io/library/rust:1.100-bookworm
ARG RUN_IMAGE=docker.io/library/debian:bookworm-slim

FROM ${BUILD_IMAGE} AS build
ARG PROFILE=release
WORKDIR /src
COPY . .
RUN cargo install --locked --path . --features kafka --profile "${PROFILE}" --root /out

FROM ${RUN_IMAGE}
# librdkafka links OpenSSL and zlib.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates libssl3 zlib1g \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --home-dir /var/lib/clearwell --shell /usr/sbin/nologin clearwell \
    && install -d -o clearwell -g clearwell -m 700 /var/lib/clearwell
COPY --from=build /out/bin/clearwell /usr/local/bin/clearwell
USER 10001:10001
# Listening on a non-loopback address requires CLEARWELL_TOKEN or --token-file.
ENV CLEARWELL_LISTEN=0.0.0.0:8080 CLEARWELL_STATE=/var/lib/clearwell
VOLUME /var/lib/clearwell
EXPOSE 8080
HEALTHCHECK --interval=15s --timeout=5s --start-period=5s CMD ["clearwell", "health"]
ENTRYPOINT ["clearwell"]
CMD ["serve"]
