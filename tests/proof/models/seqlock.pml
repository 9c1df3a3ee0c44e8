/*
 * The seqlock with an undo entry: include_internal/rprof/seqlock.h and agent/publish/writer.[ch].
 *
 * A thread updates two records that share one undo entry. At any step it may be killed, or be
 * interrupted by a signal handler that makes an update of its own and then returns or jumps out.
 * The reader must finish, with a value of its record that was committed, and not a stale one.
 *
 * Each of these macros breaks the protocol: NO_UNDO, NO_OPENING_FENCE, NO_CLOSING_FENCE, NO_RECHECK,
 * NO_NESTING and NO_ROLL_BACK.
 */
#define UPDATES 3 /* by the thread and its handler together */
#define SIGNALS 2

/* Records 0 and 1 are the outer writer's, and record 2 is the nested writer's. */
#define OUTER 0
#define NESTED 1
#define NO_WRITER 2
#define writer_of(record) (record / 2)
#define sequence(record) (3 * record)
#define field(record, index) (3 * record + 1 + index)
#define undo(writer, index) (9 + 2 * writer + index)
#define WORDS 13

#include "memory.pml"

/* Both fields of a record count its updates, from a start that tells it from the others. */
#define start_of(record) (16 * record)

mtype = { FREE, HELD, ABANDONED };
mtype hold[2] = FREE;
byte updating[2], updates_begun;
bool in_handler, jumped, could_wait, killed;

/* Known only to the check: how many updates the reader must see, and how many it may. */
byte at_least[3], at_most[3];

/* A store with release order. */
inline advance_sequence() {
    atomic { fence(0, WORDS - 1); store(sequence(record), latest(sequence(record)) + 1) }
}

inline update_end(updates) {
    atomic {
        advance_sequence();
        at_most[record] = at_most[record] + updates
    }
    atomic {
#ifndef NO_CLOSING_FENCE
        fence(0, WORDS - 1);
        at_least[record] = at_most[record];
#endif
        skip
    }
}

inline roll_back() {
#ifndef NO_ROLL_BACK
    record = updating[writer];
    if
    :: writer_of(record) == writer && latest(sequence(record)) % 2 ->
        store(field(record, 0), latest(undo(writer, 0)));
        store(field(record, 1), latest(undo(writer, 1)));
        update_end(0)
    :: else
    fi;
#endif
    skip
}

/* A frame that is deeper than the one which abandoned a writer takes that writer for held. */
inline enter() {
    writer = OUTER;
    if
    :: hold[OUTER] == FREE -> hold[OUTER] = HELD
#ifdef NO_NESTING
    :: hold[OUTER] == HELD
#endif
    :: hold[OUTER] != FREE ->
        do
        :: writer == NO_WRITER -> break
        :: writer != NO_WRITER && hold[writer] != FREE -> writer++
        :: writer != NO_WRITER && hold[writer] != HELD -> hold[writer] = HELD; roll_back(); break
        od
    fi
}

inline update() {
    d_step { updates_begun < UPDATES; updates_begun++ }
    enter();
    if
    :: writer != NO_WRITER ->
        atomic {
            if
            :: record = 2 * writer
            :: writer == OUTER -> record = 1
            fi;
            updating[writer] = record;
            store(undo(writer, 0), latest(field(record, 0)))
        }
        store(undo(writer, 1), latest(field(record, 1)));
        advance_sequence();
#ifndef NO_OPENING_FENCE
        fence(0, WORDS - 1);
#endif
        store(field(record, 0), latest(field(record, 0)) + 1);
        store(field(record, 1), latest(field(record, 1)) + 1);
        update_end(1);
        hold[writer] = FREE
    :: else
    fi
}

proctype thread() provided (!in_handler && !killed) {
    byte writer, record;

    do
    :: { update() } unless { jumped };
        d_step { jumped = false; writer = 0; record = 0 }
    od
}

/* A jump from within the handler's own update stands for a second handler that interrupts it. */
proctype handler() provided (!killed) {
    byte writer, record, taken;

    do
    :: d_step {
            taken < SIGNALS && !jumped;
            taken++;
            in_handler = true;
            fence(0, WORDS - 1) /* the kernel's */
        }
        { update() } unless { jumped };
        d_step {
            if
            :: jumped ->
                fence(0, WORDS - 1);
                hold[OUTER] = (hold[OUTER] == FREE -> FREE : ABANDONED);
                hold[NESTED] = (hold[NESTED] == FREE -> FREE : ABANDONED)
            :: else
            fi;
            in_handler = false;
            writer = 0;
            record = 0
        }
    od
}

/* A kill matters only where the reader could wait: elsewhere, it is a schedule like any other. */
proctype fate() provided (!killed) {
    do
    :: d_step { in_handler && !jumped; jumped = true }
    :: d_step { could_wait; killed = true }
    od
}

/*
 * One attempt, which may start at any time and so stands for every retry. An attempt fails only if
 * the writer has moved on. Record 1 is like record 0.
 */
proctype reader() {
    byte record, floor, before, after, source, first, second;

    atomic {
        if
        :: record = 0
        :: record = 2
        fi;
        could_wait = true;
        floor = at_least[record];
        load(before, sequence(record));
        source = (before % 2 -> undo(writer_of(record), 0) : field(record, 0))
    }
#ifdef NO_UNDO
    if
    :: before % 2 == 0 || latest(sequence(record)) != before
    :: timeout -> assert(!killed)
    fi;
#endif
    atomic { could_wait = false; load(first, source) }
    load(second, source + 1);
    atomic {
        load(after, sequence(record));
#ifdef NO_RECHECK
        after = before;
#endif
        assert(after != before || (first == second && first >= start_of(record) + floor &&
                                   first <= start_of(record) + at_most[record]));
        killed = true /* nothing is left to check */
    }
}

init {
    atomic {
        visible[field(1, 0)] = start_of(1);
        visible[field(1, 1)] = start_of(1);
        visible[field(2, 0)] = start_of(2);
        visible[field(2, 1)] = start_of(2);
        run thread();
        run handler();
        run fate();
        run reader()
    }
}
