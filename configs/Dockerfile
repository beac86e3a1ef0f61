# From the repository's root: docker build -f configs/Dockerfile -t earmark .
FROM python:3.11-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends g++
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY models models
COPY pipelines pipelines
COPY sidecar sidecar
RUN python -m venv /opt/earmark && /opt/earmark/bin/pip install --no-cache-dir --constraint constraints.txt '.[fleet,world]'

FROM python:3.11-slim
COPY --from=build /opt/earmark /opt/earmark
RUN useradd --create-home --uid 1000 earmark && install -d -o earmark -m 700 /data /keys /models
USER earmark
ENV PATH=/opt/earmark/bin:$PATH \
    EARMARK_HOST=0.0.0.0 \
    EARMARK_DATA_DIR=/data \
    EARMARK_KEY_DIR=/keys \
    EARMARK_MODEL_DIR=/models \
    EARMARK_LOG_FORMAT=json
# Set EARMARK_MASTER_KEY and EARMARK_API_KEY, or mount a named volume at /keys. It is no VOLUME here, since a
# nameless one would go with the container and take the key along.
VOLUME /data /models
EXPOSE 8570
# The first start downloads the models.
HEALTHCHECK --interval=5s --start-period=10m \
    CMD ["python", "-c", "import httpx; httpx.get('http://127.0.0.1:8570/healthz', trust_env=False).raise_for_status()"]
ENTRYPOINT ["earmark"]
CMD ["serve"]
