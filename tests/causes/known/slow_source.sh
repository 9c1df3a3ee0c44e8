#!/bin/sh
# The start of a pipeline sleeps between lines, and the rest wait for it.
for line in 1 2 3 4; do
    step fetch 160
    echo "$line"
done | sort | uniq -c
