#!/bin/sh
# Healthy: ordinary tools, each of which reads its input once.
gzip -1 <data | sha256sum
cp data copy
