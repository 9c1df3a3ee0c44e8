#!/bin/sh
# The middle of a pipeline computes, and both of its ends wait for it.
head -c 2M data | xz -T1 | wc -c
