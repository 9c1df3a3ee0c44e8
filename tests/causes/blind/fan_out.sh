#!/bin/sh
# Background jobs: a short one computes, and the longest one sleeps.
(seq 600000 | gzip >/dev/null) &
(sleep 0.9; echo mounted) & # CAUSE
(seq 1000 | sort -r >/dev/null) &
wait
