/* From a symbol to the name that a programmer knows. */
#pragma once

enum {
    LONGEST_NAME = 4096,
};

/*
 * Demangles C++ and Rust, without parameters or hashes. Symbol versions and the suffixes of a
 * compiler's copies (.cold, .isra.0) are dropped, so that the parts of a function add up.
 */
void demangle(const char *symbol, char name[static LONGEST_NAME]);
