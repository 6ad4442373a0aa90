# From the repository's root: docker build -f deploy/Dockerfile -t adeproj .
FROM python:3.11-slim-bookworm AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
COPY . .
RUN UV_PROJECT_ENVIRONMENT=/opt/adeproj uv sync --locked --no-dev --no-editable --compile-bytecode --extra claude

FROM python:3.11-slim-bookworm
# Add the toolchains that your projects' checks need.
RUN apt-get update \
    && apt-get install -y --no-install-recommends bubblewrap ca-certificates git openssh-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 ade \
    && install -d -o ade -g ade -m 700 /var/lib/adeproj /srv/projects
COPY --from=build /opt/adeproj /opt/adeproj
ENV PATH=/opt/adeproj/bin:$PATH ADE_HOME=/var/lib/adeproj HF_HOME=/var/lib/adeproj/models LANG=C.UTF-8
USER ade
WORKDIR /srv/projects
EXPOSE 8787
ENTRYPOINT ["ade"]
CMD ["serve", "--host", "0.0.0.0"]
