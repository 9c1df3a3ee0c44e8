#!/bin/sh
# The middle of a pipeline computes, and both of its ends wait for it.
cat data data data | gzip -9 | wc -c
