/* The runs that a host keeps for one recipe; see scripts/runs.sh. Each function reconnects if the
 * connection is lost. */
#pragma once

#include "envboot/detached.h"
#include "envboot/engine.h"

typedef struct {
    Arena *arena;
    Visit *visit;
    const char *scope;
} RunStore;

/* The recipe's folder among a host's runs. */
const char *run_scope(Arena *arena, const Recipe *recipe);
/* A run's id is NAME@RANDOM. */
const char *run_name(Arena *arena, const Detached *run);

typedef struct {
    Detached run;
    const char *directory;
} StoredRun;

typedef LIST_OF(StoredRun) Runs;

typedef struct {
    const char *name; /* or NULL for a command that leaves nothing behind */
    Call work;
    const char *directory; /* in which the work starts */
    StringList secrets;    /* to keep out of its log */
    const char *then_stop; /* from then_stop_program, or NULL */
} RunStart;

/* The latest run of each name, the newest first. */
int runs_list(const RunStore *store, Runs *runs, Error *error);
/* One that has not started yet. `name` is as in a RunStart. */
Detached run_new(Arena *arena, const char *name);
/* Starts the run, which is from run_new, and reads it as run_read does in the same exchange. Fails
 * if a run of that name is alive. The run gets a `directory` only if the home had no room. */
int run_start(const RunStore *store, const RunStart *start, StoredRun *started, unsigned tenths,
              Bytes *log, Error *error);
/* For the call of run_start.sh or run_claim.sh. */
int run_check_start(const Call *call, const Detached *run, Error *error);
/* Waits for the run's end for at most `tenths` of a second, brings `run` up to date, and
 * returns a piece of its log from `offset` in `scratch`. */
int run_read(const RunStore *store, Detached *run, uint64_t offset, unsigned tenths, Arena *scratch,
             Bytes *log, Error *error);
/* Ends all of its processes. Returns 1 if some outlived `grace` and were killed. */
int run_stop(const RunStore *store, Detached *run, double grace, Error *error);
int run_remove(const RunStore *store, const Detached *run, Error *error);
