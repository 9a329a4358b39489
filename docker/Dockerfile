# Build from the project's root. The targets are `site`, for every process but the GPU worker, and `gpu`.

FROM python:3.11-slim AS base
ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore SHROOM_DATA_DIR=/data
RUN useradd --uid 10001 --create-home shroom && install -d -o shroom -m 700 /data /models
WORKDIR /data

# torch's Linux wheels bring their own CUDA libraries. The host supplies the driver.
FROM base AS gpu
RUN --mount=target=/source pip install --constraint /source/requirements.txt "/source[baselines]"
RUN python -m spacy download en_core_web_sm
ENV HF_HOME=/models NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001
CMD ["shroom", "worker", "--queue", "gpu", "--device", "cuda"]

FROM base AS site
RUN --mount=target=/source pip install --constraint /source/requirements.txt /source
USER 10001
EXPOSE 8000
CMD ["shroom", "serve", "--host", "0.0.0.0"]
