#!/bin/sh
# A report that waits for PostgreSQL, and then sorts a little.
"$PGBIN/psql" -XAtc 'select pg_sleep(0.9)' >report.txt # CAUSE
seq 100000 | sort -r >/dev/null
