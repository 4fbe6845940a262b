/* A process that runs on a host apart from the connection, with its log and its exit status in a
 * directory there. A long action is one, and so is what `envboot run` starts.
 *
 * These functions only make calls and read replies. Each caller has three small scripts of its own,
 * which choose the directory and call the functions of detached.sh and detach.sh. */
#pragma once

#include "envboot/shell.h"
#include "envboot/text.h"

/* As it was last seen; {0} has not been looked at. */
typedef struct {
    const char *id;
    const char *state;  /* running, exited, stopped, lost (it left no status), or none */
    int status;         /* if it has exited */
    const char *pid;    /* of its supervisor */
    const char *user;   /* as a Call takes it */
    uint64_t log_start; /* the output before this offset has been dropped */
    uint64_t log_size;  /* of all output so far */
    bool disk_is_full;  /* if its script looks at that */
    size_t looks;
} Detached;

bool detached_is(const Detached *process, const char *state);

/* Appends `start`, which gets the programs of `supervisor` and `work` as two more arguments, for
 * eb_detach. A try of the work's user goes before it, since that could only fail into the log. */
void detached_add_start(Arena *arena, const Shell *shell, Call start, Call supervisor,
                        const Call *work, CallList *calls);

/* How many tenths of a second the next look should wait for the process's end. */
unsigned detached_patience(const Detached *process, uint64_t offset);
/* Gives `follow` the OFFSET, LIMIT and TENTHS with which it reads a piece of the log. */
Call detached_follow_call(Arena *arena, Call follow, uint64_t offset, unsigned tenths);
/* Takes a line of eb_detached_describe off `rest`. Only a change takes memory from the arena. */
int detached_read(Arena *arena, Bytes *rest, Detached *process, Error *error);

/* Passes on the piece of the log that followed that line, says what was dropped before it, and
 * moves `offset` on. */
void detached_feed(const Detached *process, uint64_t *offset, Bytes piece, LineCutter *lines);

enum {
    USUAL_GRACE_SECONDS = 5
};

/* Appends the calls that end all that it has started: with TERM, and `grace` seconds later with
 * KILL. Its directory should have the mark `stopped` by then, so that its last output is logged. */
void detached_add_cancel(Arena *arena, const Detached *process, double grace, CallList *calls);
/* After the exchange: true if those calls needed KILL. */
bool detached_was_killed(const CallList *calls);
