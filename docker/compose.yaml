# Settings go in a file named .env beside this one. See docs/run-a-site.md.
name: shroom

x-process: &process
  init: true
  restart: unless-stopped
  stop_grace_period: 40s  # longer than a job may take, so that stopping drains
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local
  healthcheck:  # a process touches this file each time it has announced itself
    test: ["CMD-SHELL", 'find "$$SHROOM_ALIVE_FILE" -mmin -1 | grep -q .']
    interval: 15s
    start_period: 30s

x-settings: &settings
  REDIS_URL: redis://redis:6379/0
  SHROOM_ALIVE_FILE: /tmp/alive
  SHROOM_LOG_FORMAT: json
  SHROOM_LOG_LEVEL: ${SHROOM_LOG_LEVEL:-info}

x-site: &site
  <<: *process
  build: {context: .., dockerfile: docker/Dockerfile, target: site}
  env_file: [{path: .env, required: false}]
  environment:
    <<: *settings
    DATABASE_URL: postgresql://shroom@/shroom?host=/var/run/postgresql
  volumes:
    - data:/data  # holds the generated secret key
    - socket:/var/run/postgresql
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

services:
  # It has no network, and so needs no password: only what mounts its socket can reach it.
  postgres:
    image: postgres:17
    restart: unless-stopped
    network_mode: none
    shm_size: 256mb
    environment: {POSTGRES_USER: shroom, POSTGRES_HOST_AUTH_METHOD: trust}
    volumes:
      - database:/var/lib/postgresql/data
      - socket:/var/run/postgresql
    healthcheck:  # by TCP, on which the server doesn't listen while it is being set up
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "shroom"]
      interval: 5s
      start_period: 60s

  # It keeps nothing on disk: jobs are in the database, and the sweeper publishes them again.
  redis:
    image: redis:7
    restart: unless-stopped
    command: ["redis-server", "--save", ""]
    healthcheck:
      test: ["CMD", "redis-cli", "ping"]
      interval: 5s

  migrate:
    <<: *site
    command: ["shroom", "migrate"]
    restart: "no"
    healthcheck: {disable: true}
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *site
    command: ["shroom", "web", "--host", "0.0.0.0", "--port", "8000"]
    ports: ["${SHROOM_LISTEN:-127.0.0.1:8000}:8000"]
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request as r; r.urlopen('http://localhost:8000/healthz')"]
      interval: 15s
      start_period: 30s

  # It gets the certificate and renews it. Turn it on with COMPOSE_PROFILES=tls in .env.
  caddy:
    <<: *process
    profiles: [tls]
    image: caddy:2
    cap_add: [NET_BIND_SERVICE]
    command: ["caddy", "run", "--config", "/etc/caddy/Caddyfile", "--adapter", "caddyfile"]
    environment:
      SHROOM_SITE_URL:
      SHROOM_LISTEN: web:8000
    ports: ["80:80", "443:443", "443:443/udp"]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    healthcheck: {disable: true}
    depends_on:
      web: {condition: service_healthy}

  scoring:
    <<: *site
    command: ["shroom", "worker", "--queue", "scoring"]

  cpu:
    <<: *site
    command: ["shroom", "worker", "--queue", "cpu"]

  sweeper:
    <<: *site
    command: ["shroom", "sweeper"]

  # It gets neither the database nor the secret key. Turn it on with COMPOSE_PROFILES=gpu in .env.
  gpu:
    <<: *process
    profiles: [gpu]
    build: {context: .., dockerfile: docker/Dockerfile, target: gpu}
    command: ["shroom", "worker", "--queue", "gpu", "--device", "cuda"]
    environment:
      <<: *settings
      # A variable with no value is passed on only if .env or the shell sets it.
      SHROOM_MODELS_IN_MEMORY:
      SHROOM_SCORE_CACHE_MB:
      SHROOM_SCORE_CACHE_DIR:
      SHROOM_JUDGE_URL:
      SHROOM_JUDGE_KEY:
      SHROOM_JUDGE_CONTEXT:
      HF_TOKEN:
      HF_ENDPOINT:
      HF_HUB_OFFLINE:
      HF_HUB_DISABLE_XET:
      HF_HUB_DOWNLOAD_TIMEOUT:
      HF_HUB_ETAG_TIMEOUT:
      HTTPS_PROXY:
      NO_PROXY:
    # In a container, localhost is the container. This name reaches a judge's server on the host.
    extra_hosts: ["host.docker.internal:host-gateway"]
    volumes: ["models:/models"]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]
    depends_on:
      redis: {condition: service_healthy}

volumes:
  certificates:
  data:
  database:
  models:
  socket:
