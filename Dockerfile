FROM python:3.11-slim-bookworm AS build
RUN pip install --no-cache-dir uv
WORKDIR /src
ENV UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1 VIRTUAL_ENV=/opt/mailtable
# Dependencies first, so that a change of code does not download them again.
COPY pyproject.toml constraints.txt README.md ./
RUN uv venv "$VIRTUAL_ENV" && uv pip install --constraints constraints.txt --extra all --requirements pyproject.toml
COPY . .
RUN uv pip install --no-deps .

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --user-group --create-home --home-dir /var/lib/mailtable mailtable
COPY --from=build /opt/mailtable /opt/mailtable
ENV PATH=/opt/mailtable/bin:$PATH MAILTABLE_HOME=/var/lib/mailtable MAILTABLE_LISTEN=0.0.0.0:8080
# A number, so that Kubernetes can verify runAsNonRoot.
USER 10001:10001
VOLUME /var/lib/mailtable
EXPOSE 8080
ENTRYPOINT ["mailtable"]
CMD ["run"]
