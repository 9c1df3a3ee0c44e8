#!/bin/sh
# Waits for commands in the background. The longest uses no CPU.
step compile 60 &
step fetch 800 &
step compile 60 &
wait
