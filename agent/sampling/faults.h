/*
 * A signal just after some of a thread's major faults, which gives their line and address however
 * little the thread computes. Safe in a signal handler.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

void faults_thread_starts(void);

/* Either starts the signals: the first at once, the second when there have been enough. */
void faults_expected(void);
void faults_counted(uint64_t count);

bool faults_are_signalled(void);

/* The address of a fault that has been signalled since the last call, or 0. */
uintptr_t faults_take_address(void);
