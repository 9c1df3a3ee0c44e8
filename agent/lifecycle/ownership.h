/*
 * The segment's file, from its name and lock to its removal. Safe in a signal handler. None of
 * this keeps a descriptor: the owner's lock lives on through the mapping.
 */
#pragma once

#include "lifecycle/handoff.h"

enum ownership {
    OWNERSHIP_FAILED, /* and the launchers have been told */
    OWNERSHIP_CREATED,
    OWNERSHIP_ADOPTED, /* from an earlier image of this process */
};

/* A created segment has its header filled in, but is not yet published. */
enum ownership ownership_take(const struct handoff *handoff);

/* Unlinks the segment, unless it is to be kept or a launcher will collect it. */
void ownership_give_up(void);

/* False once the process has changed its user: the next image could not open the segment. */
bool ownership_outlasts_exec(void);

/* What the next image of this process, or a child that is about to be made, should be told. */
struct handoff ownership_handoff(enum handoff_kind kind);
