FROM python:3.14-slim

ENV PIP_NO_CACHE_DIR=1 \
    PYTHONUNBUFFERED=1 \
    LES_HOME=/data \
    HF_HOME=/data/models \
    LES_MODE=classroom

# The CPU build of torch spares gigabytes of CUDA libraries. requirements.txt holds the bounds.
# hadolint ignore=DL3013
RUN pip install --index-url https://download.pytorch.org/whl/cpu torch torchvision

COPY . /src
RUN pip install /src \
    && useradd --uid 1000 --user-group --create-home les \
    && install -d -o les -g les /data

USER 1000
WORKDIR /data
VOLUME /data
EXPOSE 8501

HEALTHCHECK --interval=30s --timeout=10s --start-period=60s \
    CMD ["python", "-c", "import os, http.client as h, urllib.parse as p; c = h.HTTPConnection('127.0.0.1', 8501); c.request('GET', p.urlsplit(os.getenv('LES_URL', '')).path.rstrip('/') + '/_stcore/health'); assert c.getresponse().read() == b'ok'"]

CMD ["les", "app", "--no-browser", "--host", "0.0.0.0", "--port", "8501"]
