# Team mode. Set ADE_PUBLIC_URL, POSTGRES_PASSWORD (letters and digits) and PROJECTS, a folder of repositories that
# uid 1000 owns. Then: docker compose -f deploy/compose.yaml up -d
# On Ubuntu 24.04 or later, first load the AppArmor profile on the host, as docs/operations.md says. On an older host
# that has AppArmor, set APPARMOR_PROFILE=unconfined.
name: adeproj

x-ade: &ade
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped
  stop_grace_period: 15s
  environment:
    ADE_PUBLIC_URL: ${ADE_PUBLIC_URL:?}
    ADE_PREVIEW_URL: ${ADE_PREVIEW_URL:-} # see docs/preview.md
    DATABASE_URL: postgresql://ade:${POSTGRES_PASSWORD:?}@postgres/ade
    REDIS_URL: redis://redis:6379/0
  volumes:
    - state:/var/lib/adeproj
    - ${PROJECTS:?}:/srv/projects
  # bubblewrap makes user namespaces and mounts /proc, which Docker's defaults forbid. It needs no capability.
  # The web server needs it too, for terminals and git.
  cap_drop: [ALL]
  security_opt:
    - no-new-privileges:true
    - seccomp=unconfined
    - apparmor=${APPARMOR_PROFILE:-adeproj-container}
    - systempaths=unconfined
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy

services:
  web:
    <<: *ade
    ports:
      - 127.0.0.1:8787:8787
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8787/healthz', timeout=5)"]
      start_period: 60s

  worker:
    <<: *ade
    command: [worker]

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: ade
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, ade]
      interval: 5s

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""] # it holds only hints
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  state:
  database:
