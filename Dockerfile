FROM python:3.14-slim AS build
RUN pip install --no-cache-dir uv
ENV UV_PROJECT_ENVIRONMENT=/opt/naqd UV_COMPILE_BYTECODE=1 UV_PYTHON_DOWNLOADS=never
WORKDIR /source
# The libraries first, so that a change to Naqd alone rebuilds quickly.
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --no-install-project
COPY . .
RUN uv sync --frozen --no-dev --no-editable

FROM python:3.14-slim
RUN useradd --uid 10001 --create-home naqd && install -d -o naqd -g naqd -m 700 /data
COPY --from=build /opt/naqd /opt/naqd
ENV PATH=/opt/naqd/bin:$PATH NAQD_DATA_DIR=/data
USER naqd
WORKDIR /data
VOLUME /data
EXPOSE 8000
CMD ["naqd", "serve", "--host", "0.0.0.0"]
