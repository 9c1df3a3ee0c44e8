/*
 * Shared memory as a weakly ordered machine shows it: a store is pending at first, and pending
 * stores become visible to the reader in any order, unless a release stands between them.
 * The including model defines WORDS.
 */
#define NOTHING 255

byte visible[WORDS];
byte pending[WORDS] = NOTHING;
byte word; /* a loop counter, 0 between steps */

/* What a writer sees of its own stores. */
#define latest(place) (pending[place] == NOTHING -> visible[place] : pending[place])

#define store(place, value) pending[place] = value
#define settle(place) visible[place] = latest(place); pending[place] = NOTHING

/* A release fence, for a writer whose stores all lie in this range. */
inline fence(first, last) {
    d_step {
        for (word : first .. last) { settle(word) }
        word = 0
    }
}

inline load(into, place) {
    atomic {
        if
        :: pending[place] != NOTHING -> settle(place)
        :: skip
        fi;
        into = visible[place]
    }
}
