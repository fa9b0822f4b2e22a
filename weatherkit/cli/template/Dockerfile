# docker build -t agents .
# docker run --rm -p 127.0.0.1:8000:8000 --env-file .env agents
#
# ADK's server has no authentication, so publish its port only behind a proxy that has.
# Chats are lost with the container unless CMD is given a --session_service_uri.
FROM python:3.11-slim
WORKDIR /app

COPY requirements.txt *.whl ./
RUN if grep -q 'git+' requirements.txt; then apt-get update && apt-get install -y git; fi
RUN pip install --no-cache-dir -r requirements.txt

# ADK stores chats inside each agent's directory, so the server's user must own them.
RUN useradd --create-home app && chown app .
COPY --chown=app . .
USER app

ENV PORT=8000
CMD ["sh", "-c", "exec adk api_server --host 0.0.0.0 --port $PORT ."]
