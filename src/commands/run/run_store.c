#include "run_store.h"

#include "scripts.h"

#include "envboot/digest.h"
#include "envboot/shell.h"
#include "envboot/text.h"

#include <string.h>

enum {
    NAME_IS_RUNNING = 75, /* from run_claim.sh */
    STOP_TRIES = 3,
};

const char *run_scope(Arena *arena, const Recipe *recipe)
{
    const Sha256 digest = sha256_of_strings(STRINGS(recipe->name));
    return arena_printf(arena, "%.12s", digest.hex);
}

const char *run_name(Arena *arena, const Detached *run)
{
    return arena_copy(arena, run->id, strcspn(run->id, "@"));
}

static Call store_call(const RunStore *store, Arena *arena, const Script *script,
                       const char *const *args)
{
    Call call = {.script = script, .outlasts_interrupt = script != &script_runs};
    list_push(arena, &call.args, store->scope);
    strings_push_all(arena, &call.args, args);
    return call;
}

/* Returns the reply of the last call, or NULL. */
static const Reply *ask(const RunStore *store, Arena *arena, CallList *calls, Error *error)
{
    if (visit_exchange(store->visit, arena, calls, error) < 0)
        return NULL;

    const Call *last = &calls->items[calls->count - 1];
    if (!last->ran)
        fail(error, ERROR_STEP, "the host's shell did not carry out envboot's request");
    return last->ran ? &last->reply : NULL;
}

static int ask_one(const RunStore *store, Arena *arena, Call call, Bytes *out, Error *error)
{
    const Reply *reply = ask(store, arena, &(CallList){&call, 1, 1}, error);
    if (!reply)
        return -1;
    *out = reply->out;
    return reply->status
               ? fail_from_script(error, "cannot read the host's records of commands", reply->err)
               : 0;
}

int runs_list(const RunStore *store, Runs *runs, Error *error)
{
    Arena *arena = store->arena;
    Bytes rest;
    if (ask_one(store, arena, store_call(store, arena, &script_runs, STRINGS(NULL)), &rest, error) <
        0)
        return -1;
    for (Bytes directory; next_line(&rest, &directory);) {
        StoredRun stored = {.directory = text_of(arena, directory)};
        if (detached_read(arena, &rest, &stored.run, error) < 0)
            return -1;
        list_push(arena, runs, stored);
    }
    return 0;
}

Detached run_new(Arena *arena, const char *name)
{
    name = name ? name : arena_printf(arena, "run-%s", random_hex(arena, 8));
    return (Detached){.id = arena_printf(arena, "%s@%s", name, random_hex(arena, 6)),
                      .state = "running"};
}

int run_check_start(const Call *call, const Detached *run, Error *error)
{
    SCOPED_ARENA(scratch);
    if (!call->ran || call->reply.status != NAME_IS_RUNNING)
        return call_check(call, "cannot start the command", error);
    fail(error, ERROR_STEP, "'%s' is running already", run_name(&scratch, run));
    return with_hint(error, "--logs shows its output, and --stop ends it.");
}

int run_start(const RunStore *store, const RunStart *start, StoredRun *started, unsigned tenths,
              Bytes *log, Error *error)
{
    Arena *arena = store->arena;
    Detached *run = &started->run;
    const char *user = start->work.user ? start->work.user : "";
    Call supervisor = {.script = start->then_stop ? &script_run_then_stop : &script_run_supervise};
    strings_push_all(arena, &supervisor.args, STRINGS(start->then_stop));
    strings_push_all(arena, &supervisor.args, STRINGS(user, start->name ? "log" : "drop"));
    const StringList masks = secret_forms(arena, &start->secrets);
    strings_extend(arena, &supervisor.args, &masks);
    CallList calls = {0};
    detached_add_start(arena, visit_shell(store->visit),
                       store_call(store, arena, &script_run_start, STRINGS(run->id, user)),
                       supervisor, &start->work, &calls);
    const size_t starter = calls.count - 1;
    visit_add_unlock(store->visit, arena, &calls);
    const Call read = store_call(store, arena, &script_run_read, STRINGS(run->id));
    list_push(arena, &calls, detached_follow_call(arena, read, 0, tenths));
    const Call *last = &calls.items[calls.count - 1];
    if (visit_exchange(store->visit, arena, &calls, error) < 0 ||
        run_check_start(&calls.items[starter], run, error) < 0 ||
        call_check(last, "cannot read the host's records of commands", error) < 0)
        return -1;
    if (calls.items[starter].reply.out.size)
        started->directory = text_trim(arena, calls.items[starter].reply.out.data);
    *log = last->reply.out;
    return detached_read(arena, log, run, error);
}

int run_read(const RunStore *store, Detached *run, uint64_t offset, unsigned tenths, Arena *scratch,
             Bytes *log, Error *error)
{
    const Call call = store_call(store, scratch, &script_run_read, STRINGS(run->id));
    if (ask_one(store, scratch, detached_follow_call(scratch, call, offset, tenths), log, error) <
        0)
        return -1;
    return detached_read(store->arena, log, run, error);
}

static int signal_run(const RunStore *store, const Detached *run, double grace, Error *error)
{
    SCOPED_ARENA(scratch);
    CallList calls = {0};
    if (run->user)
        list_push(&scratch, &calls, {.script = &script_nothing, .user = run->user, .gates = true});
    list_push(&scratch, &calls,
              store_call(store, &scratch, &script_run_mark, STRINGS(run->id, "stopped")));
    detached_add_cancel(&scratch, run, grace, &calls);
    return ask(store, &scratch, &calls, error) ? detached_was_killed(&calls) : -1;
}

/* A run that has only just begun may have no process to end yet. */
int run_stop(const RunStore *store, Detached *run, double grace, Error *error)
{
    SCOPED_ARENA(scratch);
    int killed = 0;
    for (int tries = 0; tries < STOP_TRIES && detached_is(run, "running"); tries++) {
        Bytes unused;
        killed = signal_run(store, run, grace, error);
        if (killed < 0 || run_read(store, run, run->log_size, 20, &scratch, &unused, error) < 0)
            return -1;
    }
    if (!detached_is(run, "running"))
        return killed;
    fail(error, ERROR_STEP, "'%s' is still running, as a child of process %s",
         run_name(&scratch, run), run->pid);
    return with_hint(error, "It may wait for a dead mount, or have become another user.");
}

int run_remove(const RunStore *store, const Detached *run, Error *error)
{
    SCOPED_ARENA(scratch);
    Bytes unused;
    return ask_one(store, &scratch,
                   store_call(store, &scratch, &script_run_mark, STRINGS(run->id, "gone")), &unused,
                   error);
}
