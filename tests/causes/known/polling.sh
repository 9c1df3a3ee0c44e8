#!/bin/sh
# Polls with the sleep command.
for attempt in 1 2 3 4; do
    grep -q "$attempt" /dev/null || sleep 0.15
done
