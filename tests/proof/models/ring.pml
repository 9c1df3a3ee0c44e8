/*
 * The ring of samples: include_internal/rprof/ring.h and libstats/service/cursor.c.
 *
 * Two threads and the first one's signal handler put records, and lap the ring. The first thread
 * may be cut off at any step, by a kill or by a jump out of its handler. Nobody may wait; a record
 * that is received is whole and is its ticket's; and one that is complete and not lapped is received.
 *
 * Each of these macros breaks the protocol: NO_EXCLUSION, NO_FENCE, NO_RELEASE, NO_RECHECK and
 * WRITER_WAITS.
 */
#define SLOTS 2
#define TICKETS 4

#define state_of(ticket) (3 * (ticket % SLOTS))
#define field(ticket, index) (state_of(ticket) + 1 + index)
#define writing(ticket) (2 * ticket + 1)
#define done(ticket) (2 * ticket + 2)
#define WORDS (3 * SLOTS)

#include "memory.pml"

byte head;
bool in_handler, cut_off;

/* Known only to the check. */
bool complete[TICKETS];

inline put() {
    atomic { head < TICKETS -> ticket = head; head++ }
#ifdef WRITER_WAITS
    latest(state_of(ticket)) % 2 == 0;
#endif
    state = latest(state_of(ticket));
    atomic {
        owned = state < writing(ticket) && state == latest(state_of(ticket));
#ifndef NO_EXCLUSION
        owned = owned && state % 2 == 0;
#endif
        state = 0;
        if
        :: owned -> store(state_of(ticket), writing(ticket))
        :: else
        fi
    }
    if
    :: owned ->
#ifndef NO_FENCE
        fence(state_of(ticket), field(ticket, 1));
#endif
        store(field(ticket, 0), done(ticket));
        store(field(ticket, 1), done(ticket));
        atomic {
#ifndef NO_RELEASE
            fence(state_of(ticket), field(ticket, 1));
#endif
            store(state_of(ticket), done(ticket))
        }
        /* Some time later. */
        atomic { fence(state_of(ticket), field(ticket, 1)); complete[ticket] = true }
    :: else
    fi;
    d_step { ticket = 0; owned = false }
}

inline keep_putting() {
    do
    :: put()
    :: head == TICKETS -> break
    od
}

active proctype interrupted_thread() provided (!in_handler) {
    byte ticket, state;
    bool owned;

    { keep_putting() } unless { cut_off }
}

active proctype other_thread() {
    byte ticket, state;
    bool owned;

    keep_putting()
}

active proctype handler() {
    byte ticket, state;
    bool owned;

    in_handler = true;
    if
    :: put()
    :: skip
    fi;
    atomic {
        if
        :: cut_off = true
        :: skip
        fi;
        in_handler = false
    }
}

/* It judges each ticket once, and they do not depend on each other: so one ticket stands for all. */
active proctype reader() {
    byte ticket, before, after, first, second;
    bool was_complete, received;

    atomic {
        head > 0;
        do
        :: ticket + 1 < head -> ticket++
        :: break
        od;
        was_complete = complete[ticket];
        load(before, state_of(ticket))
    }
    if
    :: before == done(ticket) ->
        load(first, field(ticket, 0));
        load(second, field(ticket, 1));
#ifdef NO_RECHECK
        after = before;
#else
        load(after, state_of(ticket));
#endif
        received = after == before
    :: else
    fi;
    assert(!received || (first == done(ticket) && second == done(ticket)));
    assert(received || !was_complete || head > ticket + SLOTS)
}
