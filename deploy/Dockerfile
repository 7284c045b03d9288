# From the project's root: docker build -f deploy/Dockerfile -t retrieval-monitor .
FROM python:3.11-slim AS build
RUN python -m venv /opt/retrieval-monitor
WORKDIR /source
COPY README.md pyproject.toml requirements.lock ./
COPY migrations migrations
COPY monitor monitor
COPY rules rules
RUN /opt/retrieval-monitor/bin/pip install --no-cache-dir -c requirements.lock \
    '.[apprise,aws,google,parquet,postgres,xlsx]'

FROM python:3.11-slim
RUN useradd --uid 10001 --user-group --no-create-home retrieval-monitor \
    && install -d -o 10001 -g 10001 /var/lib/retrieval-monitor
COPY --from=build /opt/retrieval-monitor /opt/retrieval-monitor
ENV PATH=/opt/retrieval-monitor/bin:$PATH PYTHONUNBUFFERED=1
# A number, so that Kubernetes can check runAsNonRoot.
USER 10001:10001
WORKDIR /var/lib/retrieval-monitor
EXPOSE 9873
HEALTHCHECK --start-period=30s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 9873, timeout=5); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["retrieval-monitor"]
CMD ["run", "/etc/retrieval-monitor/monitor.yaml"]
