#!/bin/sh
# Subshells within subshells, around the one command that computes.
version=$(step fetch 50; echo 1)
result=$( (cd . && (step link 500; echo "$version")) | cat)
echo "$result"
