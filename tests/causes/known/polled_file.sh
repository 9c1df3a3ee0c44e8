#!/bin/sh
# Sleeps in a loop until a command in the background has made a file.
(step link 550 && touch built) &
until [ -e built ]; do sleep 0.05; done
