#!/bin/sh
# Starts a process for every name, where the shell could do it itself.
for i in $(seq 500); do
    name=$(basename "/data/sample$i.txt" .txt) # CAUSE
done
echo "$name"
