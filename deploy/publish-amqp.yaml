# Lets other programs reach the broker: docker compose -f compose.yaml -f deploy/publish-amqp.yaml up -d
services:
  broker:
    ports: ["${AMQP_ADDRESS:-127.0.0.1}:5672:5672"]
