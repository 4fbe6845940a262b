/* A host's connection: opening it, its greeting and its lock, and getting it back when it drops. */
#pragma once

#include "envboot/detached.h"
#include "envboot/engine.h"

typedef struct {
    Arena arena;
    const Host *host;
    const Section *section;
    const EngineOptions *options;
    ProbeSet probes;             /* that the greeting asks */
    const HeadStart *head_start; /* or NULL */
    Activity *activity;
    Shell *shell;
    HostFacts facts;
    LoginKeys login_keys;
    Map accounts;       /* those of the section's sudo users that existed at the greeting */
    const char *holder; /* its name in the lock, which outlasts a lost connection */
    bool holds_lock;
    bool watches_mounts; /* the host has network mounts, or may have got one; see mount_watch.h */
    bool lost_request;   /* it is connected again, but the request to start a job never arrived */
    unsigned losses;     /* of the connection, since a step ended or a job was seen */
    unsigned logins;
    size_t earlier_exchanges;
} Connection;

/* Connects, within --wait, and reads the greeting. An apply also tries for the lock. */
int connection_open(Connection *connection, Error *error);
/* Connects again after a loss, for up to `seconds`; 0 means two minutes, or --wait if that is
 * longer. The lock is not taken. */
int connection_reopen(Connection *connection, double seconds, Error *error);
/* Connects again if need be. In an apply it then waits for the lock, and meanwhile shows the output
 * of a job that an earlier run left running. */
int connection_make_ready(Connection *connection, Error *error);
/* If the error is a lost connection, warns and connects again, without the lock. Fails for any
 * other error, and after a few losses in a row. `meanwhile` goes into the warning. */
int connection_recover(Connection *connection, const char *meanwhile, Error *error);
/* An exchange of one call. */
int connection_call(const Connection *connection, Arena *arena, Call *call, Error *error);
void connection_close(Connection *connection);

/* From a line of the password database; see `exists`. */
const Account *parse_account(Arena *arena, const char *text);

/* host_lock.c */

/* The call that tries for the lock, and the reading of its reply. */
Call lock_call(Connection *connection, Arena *arena);
bool lock_was_taken(const Call *call);
int lock_wait(Connection *connection, Error *error);
/* For a host that stands still: gives up the lock if another host of this run waits for one, since
 * two hosts may be one machine. connection_make_ready takes it again. */
int lock_yield(Connection *connection, Error *error);

/* job.c */

/* Follows the job that holds the lock. */
typedef struct {
    const char *id; /* or "any" */
    bool keeps_log; /* after a failure; not if it may hold a secret */
    uint64_t offset;
    Detached process;
} JobReader;

/* The call that waits a moment for the job. It gates on the job's having succeeded. */
Call job_follow_call(Arena *arena, const JobReader *reader);
/* Reads that call's reply, and returns the new piece of the log, for detached_feed. */
Bytes job_read(Arena *arena, JobReader *reader, const Call *follow);
/* Appends the calls that end the job. */
void job_add_cancel(Arena *arena, const Detached *job, CallList *calls);
