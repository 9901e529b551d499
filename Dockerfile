FROM python:3.12-slim AS build
RUN python -m venv /opt/probanda
COPY . /src
RUN --mount=type=cache,target=/root/.cache/pip \
    /opt/probanda/bin/pip install --disable-pip-version-check -c /src/constraints.txt /src

FROM python:3.12-slim
RUN useradd --create-home --uid 10001 probanda
COPY --from=build /opt/probanda /opt/probanda
ENV PATH=/opt/probanda/bin:$PATH PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/probanda
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s --retries=3 \
    CMD ["python", "-c", "import urllib.request as u; u.build_opener(u.ProxyHandler({})).open('http://127.0.0.1:9464/healthz', timeout=3)"]
ENTRYPOINT ["probanda"]
CMD ["worker", "--metrics-port", "9464"]
