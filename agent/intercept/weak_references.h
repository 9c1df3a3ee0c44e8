/*
 * A program asks whether it has a library by testing a weak reference, which the loader binds to
 * the agent's wrapper in any case. Where no library in reach defines the name, the reference is set
 * back to NULL before its object's constructors run. This holds for every export, and keeps errno.
 *
 * Code that loads a library on demand may keep each function's address in a variable of the same
 * name. References to those are bound to the wrapper too, and are set back to the variable.
 */
#pragma once

#include <link.h>

/* For an object that dlopen has returned, in case its start files did not tell the agent of it. */
void weak_references_settle_late(const struct link_map *object);
