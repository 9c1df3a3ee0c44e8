#!/bin/sh
# Starts a Redis server of its own, and waits while that runs a long script.
redis-server --port 0 --unixsocket redis.sock --save '' >/dev/null &
until redis-cli -s redis.sock ping 2>/dev/null; do sleep 0.01; done
redis-cli -s redis.sock eval 'local x = 0 for i = 1, 1e8 do x = x + i end' 0
redis-cli -s redis.sock shutdown
wait
