# Redis for tests, which saves nothing.
if ! command -v redis-server >/dev/null; then
    echo "Redis is not installed on the server. Install it with: apt-get install redis-server"
    exit 127
fi
exec redis-server --port "$PORT" --bind 127.0.0.1 --dir "$DATA" --save ""
