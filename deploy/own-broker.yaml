# Uses your broker, named by BROKER_ADDRESS (host:port/vhost), BROKER_USER and BROKER_PASSWORD:
# docker compose -f compose.yaml -f deploy/own-broker.yaml up -d
services:
  broker:
    profiles: [unused]
