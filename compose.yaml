# docs/deployment.md explains this. It reads PHOTOS, BROKER_PASSWORD and DATABASE_PASSWORD from a file named .env.

x-environment: &environment
  INKLING_BROKER: amqp://${BROKER_USER:-inkling}:${BROKER_PASSWORD:?set it in .env}@${BROKER_ADDRESS:-broker/}
  INKLING_LOG_FORMAT: ${INKLING_LOG_FORMAT:-json}
  # A variable without a value here takes its value from .env, if it has one there.
  INKLING_COLLECTION:
  INKLING_COMPILE_AHEAD:
  INKLING_CONTACT:
  INKLING_FACE_MODELS:
  INKLING_LOG_LEVEL:
  INKLING_MODEL:
  INKLING_OCR_MODELS:
  INKLING_QUEUE_PREFIX:
  INKLING_RESCAN_SECONDS:
  INKLING_SPEECH_LANGUAGE:
  INKLING_SPEECH_MODEL:
  INKLING_STAGE_CACHE_MB:
  INKLING_THREADS:
  HF_ENDPOINT:

x-inkling: &inkling
  image: inkling
  build: .
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-worker: &worker
  <<: *inkling
  environment: &worker-environment
    <<: *environment
    INKLING_DATABASE: postgresql://inkling:${DATABASE_PASSWORD:?set it in .env}@database/inkling
  volumes: ["data:/data", "cache:/cache"]
  depends_on:
    database: {condition: service_healthy}
  healthcheck:
    test: [CMD, sh, -c, "find /tmp/alive -mmin -1 | grep -q ."]
    interval: 15s
    start_period: 15m # the first start downloads the model

services:
  broker:
    image: rabbitmq:${RABBITMQ_VERSION:-4.4} # an upgrade may not skip a minor version
    hostname: broker # its files are kept under this name
    user: rabbitmq
    restart: unless-stopped
    environment:
      RABBITMQ_DEFAULT_USER: inkling
      RABBITMQ_DEFAULT_PASS: ${BROKER_PASSWORD:?set it in .env}
    volumes: ["broker:/var/lib/rabbitmq"]
    healthcheck:
      test: [CMD, rabbitmq-diagnostics, -q, check_port_connectivity]
      interval: 30s
      start_period: 1m

  database:
    image: postgres:19
    user: postgres
    restart: unless-stopped
    command: [postgres, -c, max_connections=400] # each worker may open 16
    environment:
      POSTGRES_USER: inkling
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:?set it in .env}
    volumes: ["database:/var/lib/postgresql"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, inkling]
      interval: 5s
      start_period: 1m

  web:
    <<: *inkling
    command: [serve, --host, 0.0.0.0, /photos]
    environment:
      <<: *environment
      INKLING_ALLOW_HOST: ${HOST_NAMES:-}
    ports: ["${PORT:-8080}:8080"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8080/api/health')"]
      interval: 30s
      start_period: 15m

  bot: # docker compose --profile bot up -d
    <<: *inkling
    profiles: [bot]
    command: [bot]
    environment:
      <<: *environment
      INKLING_BOT_ALLOW:
      INKLING_MATRIX_PASSWORD:
      INKLING_MATRIX_RESET_IDENTITY:
      INKLING_MATRIX_SERVER:
      INKLING_MATRIX_USER:
      INKLING_PAGE_URL:
      INKLING_TELEGRAM_API:
      INKLING_TELEGRAM_TOKEN:
    volumes: ["bot:/data"]

  indexer:
    <<: *worker
    command: [worker, indexer, --alive, /tmp/alive]
    environment:
      <<: *worker-environment
      INKLING_OPENVERSE_CLIENT_ID:
      INKLING_OPENVERSE_CLIENT_SECRET:
    volumes: ["data:/data", "cache:/cache", "${PHOTOS:?set it in .env}:/photos:ro"]

  orchestrator: {<<: *worker, command: [worker, orchestrator, --alive, /tmp/alive]}
  library: {<<: *worker, command: [worker, library, --alive, /tmp/alive]}
  access: {<<: *worker, command: [worker, access, --alive, /tmp/alive]}
  gateway: {<<: *worker, command: [worker, gateway, --alive, /tmp/alive]}
  duplicates: {<<: *worker, command: [worker, duplicates, --alive, /tmp/alive]}
  people: {<<: *worker, command: [worker, people, --alive, /tmp/alive]}
  keywords: {<<: *worker, command: [worker, keywords, --alive, /tmp/alive]}
  overview: {<<: *worker, command: [worker, overview, --alive, /tmp/alive]}
  speech: {<<: *worker, command: [worker, speech, --alive, /tmp/alive]}
  text: {<<: *worker, command: [worker, text, --alive, /tmp/alive]}
  example: {<<: *worker, command: [worker, example, --alive, /tmp/alive]}
  edge: {<<: *worker, command: [worker, edge, --alive, /tmp/alive]}
  color: {<<: *worker, command: [worker, color, --alive, /tmp/alive]}
  keypoint: {<<: *worker, command: [worker, keypoint, --alive, /tmp/alive]}
  region: {<<: *worker, command: [worker, region, --alive, /tmp/alive]}
  shape: {<<: *worker, command: [worker, shape, --alive, /tmp/alive]}
  face: {<<: *worker, command: [worker, face, --alive, /tmp/alive]}
  feedback: {<<: *worker, command: [worker, feedback, --alive, /tmp/alive]}

volumes:
  bot:
  broker:
  database:
  data:
  cache:
