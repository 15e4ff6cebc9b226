# From the repository's root: docker build --file deploy/Dockerfile --tag feelwire:0.1.0 .
FROM python:3.11-slim AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /src
COPY requirements.lock ./
RUN python -m venv --without-pip /opt/feelwire \
    && python -m pip --python /opt/feelwire/bin/python install \
        --require-hashes --no-deps --only-binary :all: --requirement requirements.lock
COPY LICENSE README.md pyproject.toml ./
COPY shared shared
COPY workers workers
RUN python -m pip wheel --no-deps --wheel-dir dist . \
    && python -m pip --python /opt/feelwire/bin/python install --no-deps dist/*.whl

FROM python:3.11-slim
COPY --from=build /opt/feelwire /opt/feelwire
# A new Docker volume takes this folder's owner.
RUN install --directory --owner 10001 --group 10001 --mode 700 /var/lib/feelwire
# These libraries would start a thread for each of the node's cores.
# Scoring sizes its own pool, from the container's CPU limit.
ENV OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 RAYON_NUM_THREADS=1
ENV PATH=/opt/feelwire/bin:$PATH PYTHONUNBUFFERED=1
ENV FEELWIRE_STATE=/var/lib/feelwire FEELWIRE_METRICS_HOST=0.0.0.0
USER 10001:10001
ENTRYPOINT ["feelwire"]
CMD ["--help"]
