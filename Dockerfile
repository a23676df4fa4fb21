# The full image has the compiler that pycld2 and clevercsv need.
FROM python:3.15-trixie AS build
# Without `deep`, the image is several GB smaller, and trains no neural models.
ARG EXTRAS=s3,parquet,deep
RUN python -m venv /opt/tiebreak
WORKDIR /source
COPY . .
RUN /opt/tiebreak/bin/pip install --no-cache-dir \
    --constraint requirements-dev.txt --constraint requirements-deep.txt ".[${EXTRAS}]"

FROM python:3.15-slim-trixie
RUN useradd --uid 10001 --create-home tiebreak && install --directory --owner tiebreak --mode 700 /data
COPY --from=build /opt/tiebreak /opt/tiebreak
ENV PATH=/opt/tiebreak/bin:$PATH TIEBREAK_HOME=/data HF_HOME=/data/huggingface PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
CMD ["tiebreak", "serve", "--only", "web", "--host", "0.0.0.0"]
