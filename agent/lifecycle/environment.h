/*
 * The environment of a program that is about to be run, rebuilt in the caller's room. Safe in a
 * signal handler and in a vfork child. `original` may be NULL, as it may for execve.
 */
#pragma once

#include "lifecycle/handoff.h"

/* Enough room for either of the two below. */
size_t environment_bytes(char *const original[]);

/* Adds whatever the next agent needs and `original` lacks; that agent will hide it again. */
char **environment_with_agent(void *room, size_t bytes, char *const original[],
                              struct handoff handoff);
char **environment_without_agent(void *room, size_t bytes, char *const original[]);

/* Whether the agent would start as this one did, with nothing added. */
bool environment_is_intact(char *const original[]);

/* Whether the program asks for settings under which the next agent will not adopt the segment. */
bool environment_leaves_segment(char *const original[]);

/* As getenv() would find it. */
const char *environment_find(char *const environment[], const char *name);
