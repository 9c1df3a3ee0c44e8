#!/bin/sh
# A pipeline whose third command is the slow one.
seq 150000 | sed 's/$/ GET/' | xz -6 | wc -c # CAUSE
