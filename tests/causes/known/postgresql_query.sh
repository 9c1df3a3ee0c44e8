#!/bin/sh
# Starts a PostgreSQL server of its own, and waits while one backend of its many processes computes.
"$PGBIN/postgres" -D "$PGHOST/data" -k "$PGHOST" -h '' -F 2>/dev/null &
until "$PGBIN/pg_isready" -q; do sleep 0.02; done
"$PGBIN/psql" -Xc 'SET jit = off' -c 'SELECT count(*) FROM (SELECT generate_series(1, 15000000)) AS rows'
kill $!
wait
