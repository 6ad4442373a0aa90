# PostgreSQL for tests. It reads POSTGRES_USER and POSTGRES_DB as the official image does, and takes any password.
set -e
# Debian keeps the server's programs off the PATH.
PATH="$PATH:$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)"
if ! command -v initdb >/dev/null; then
    echo "PostgreSQL is not installed on the server. Install it with: apt-get install postgresql"
    exit 127
fi
user="${POSTGRES_USER:-postgres}"
database="${POSTGRES_DB:-$user}"
if [ ! -d "$DATA/db" ]; then
    rm -rf "$DATA/new"
    initdb --pgdata "$DATA/new" --username "$user" --auth trust --encoding UTF8 --locale C.UTF-8 --no-sync >/dev/null
    if [ "$database" != postgres ]; then
        echo "CREATE DATABASE \"${database//\"/\"\"}\"" | postgres --single -F -D "$DATA/new" postgres >/dev/null
    fi
    mv "$DATA/new" "$DATA/db"
fi
# The last one was killed, and left a file that says that it is ready. So the file is looked for only from now on.
rm -f "$DATA/db/postmaster.pid"
ln -s "$DATA/db" /tmp/postgres
exec postgres -D "$DATA/db" -p "$PORT" -h 127.0.0.1 -k "" -F -c full_page_writes=off
