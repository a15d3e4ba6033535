# From the root of a jenkins-cm checkout:
#   docker build -f examples/scheduling/Dockerfile -t jenkins-cm .
#   docker run --rm --env-file environment -v "$PWD:/manifest:ro" -v jenkins-cm:/state jenkins-cm apply
FROM python:3.12-slim AS build
WORKDIR /source
COPY pyproject.toml README.md ./
COPY jenkins_cm jenkins_cm
RUN python -m venv /venv && /venv/bin/pip install --no-cache-dir ".[job-builder]"

FROM python:3.12-slim
COPY --from=build /venv /venv
RUN useradd --uid 10001 --create-home jenkins-cm && install -d -o 10001 -m 0700 /state
ENV PATH=/venv/bin:$PATH JENKINS_CM_STATE_DIR=/state
USER 10001
WORKDIR /manifest
VOLUME /state
ENTRYPOINT ["jenkins-cm"]
CMD ["plan"]
