# Serves the model that is mounted at /repository, which is where Inference Endpoints put it.
FROM python:3.14-slim
# Add those of the model's segmenters, as in serve,thulac.
ARG EXTRAS=serve
RUN --mount=target=/charword,rw pip install --no-cache-dir "/charword[${EXTRAS}]"
USER nobody
ENV HOME=/tmp
EXPOSE 8000
CMD ["charword", "serve", "--model", "/repository", "--host", "0.0.0.0", "--port", "8000"]
