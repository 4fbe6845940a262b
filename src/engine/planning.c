/* Gets from a step to its plan, with as few exchanges as can be.
 *
 * Whenever facts must be fetched, the next steps are planned too, only to learn their questions.
 * At first that is all steps. A change makes all facts stale and the window small; it doubles with
 * each fetch, so that the cost stays linear however many steps change. */
#include "mount_watch.h"
#include "visit.h"

#include "envboot/files.h"
#include "envboot/process.h"
#include "envboot/text.h"

enum {
    WINDOW_AFTER_CHANGE = 3,
    ROUND_LIMIT = 16,
};

const Step *step_at(const Visit *visit, size_t index)
{
    return index < visit->section->steps.count ? &visit->section->steps.items[index]
                                               : &visit->last_step;
}

StepReader step_reader(Visit *visit, size_t index, Arena *arena)
{
    return (StepReader){arena, visit->recipe, step_at(visit, index), &visit->scope, false};
}

const StepState *read_step_anyway(Visit *visit, size_t index)
{
    StepState *state = &visit->steps[index];
    StepReader reader = step_reader(visit, index, &visit->arena);
    if (state->is_read)
        return state;
    state->is_read = true;
    Error error;
    if (step_applies(&reader, &state->applies, &error) < 0 ||
        (state->applies && step_read_options(&reader, &state->options, &error) < 0)) {
        state->applies = true;
        state->unreadable = arena_clone(&visit->arena, &error);
    }
    state->uses_secret = reader.used_secret;
    return state;
}

const StepState *read_step(Visit *visit, size_t index)
{
    static const StepState left_out = {0};
    if (visit->is_refreshing)
        return visit->refresh->steps.steps.items[index].selected ? read_step_anyway(visit, index)
                                                                 : &left_out;
    return step_at(visit, index)->selected ? read_step_anyway(visit, index) : &visit->steps[index];
}

/* Open questions point at the steps' `env`, so the steps are read again at once. */
void read_steps_again(Visit *visit, size_t first)
{
    for (size_t index = first; index < visit->section->steps.count && !interrupted(); index++) {
        StepState *state = &visit->steps[index];
        *state = (StepState){.check_at = state->check_at, .unconfirmed = state->unconfirmed};
        read_step(visit, index);
    }
    visit->peers.count = 0;
    visit->peers_found = false;
}

const char *step_path(const Visit *visit, size_t index)
{
    const char *spec = visit->steps[index].spec;
    for (const Field *field = step_at(visit, index)->kind->fields; field->name; field++) {
        if (spec && field->type == FIELD_PATH && text_equal(field->name, "path"))
            return *(const char *const *)(spec + field->offset);
    }
    return NULL;
}

/* A user that was not there at the greeting may have been made by a step since. */
const Account *find_user(Visit *visit, const char *name, Planner *planner)
{
    if (!name || planner->context.stands_in || !call_user(&planner->context, name))
        return &visit->connection.facts.login;
    const Account *account = map_get(&visit->connection.accounts, name);
    if (account)
        return account;
    account = fact_account(planner, name);
    if (account && account->exists)
        return account_copy(&visit->arena, account);
    if (account) {
        plan_fail(planner, "Create the user in an earlier step, or correct `sudo`.",
                  "the step runs as %s, but the host has no such user", name);
        plan_blame_earlier_steps(planner);
    }
    return NULL;
}

static int prepare(Visit *visit, size_t index, Planner *planner)
{
    StepState *state = &visit->steps[index];
    StepContext *context = &planner->context;
    if (!state->unreadable && !state->user &&
        !(state->user = find_user(visit, state->options.sudo, planner)))
        return -1;
    if (!state->unreadable) {
        context->user = state->user;
        context->base = context->under_local ? visit->recipe->directory : state->user->home;
    }
    if (!state->unreadable && !state->spec) {
        if (guards_read(planner, state) < 0)
            return -1;
        expand_homes(&visit->arena, &state->options.env, state->user->home);
        StepReader reader = step_reader(visit, index, &visit->arena);
        state->spec = step_read_spec(&reader, state->user->home, context->base, &planner->error);
        state->uses_secret |= reader.used_secret;
        if (!state->spec)
            state->unreadable = arena_clone(&visit->arena, &planner->error);
    }
    context->uses_secret = state->uses_secret;
    if (!state->unreadable)
        return 0;
    planner->error = *state->unreadable;
    /* In a plan, a secret that a `local` step would make is still missing. */
    return state->uses_secret ? plan_blame_earlier_steps(planner) : -1;
}

void copy_strings(Arena *arena, StringList *to, const StringList *from)
{
    list_each (text, from)
        list_push(arena, to, arena_strdup(arena, *text));
}

PairList pairs_copy(Arena *arena, const PairList *pairs)
{
    PairList copy = {0};
    list_each (pair, pairs)
        list_push(arena, &copy,
                  {arena_strdup(arena, pair->name), arena_strdup(arena, pair->value)});
    return copy;
}

void try_planning(Visit *visit, size_t index, FactStore *facts, Arena *arena, Planner *planner)
{
    const Step *step = step_at(visit, index);
    read_step(visit, index);
    StepState *state = &visit->steps[index];
    *planner = (Planner){
        .arena = arena,
        .context = {.recipe = visit->recipe,
                    .section = visit->section,
                    .step = step,
                    .host = &visit->connection.facts,
                    .user = &visit->connection.facts.login,
                    .name = state->options.name,
                    .env_without_secrets = &state->options.env_without_secrets,
                    .env = &state->options.env,
                    .in = state->options.in,
                    .timeout = state->options.timeout,
                    .under_local = visit->section->is_local,
                    .is_remote = !visit->connection.host->target.local,
                    .login_keys = &visit->connection.login_keys,
                    .recipe_host = visit->connection.host,
                    .recipe_hosts = &visit->options->recipe_hosts,
                    .default_keys = &visit->options->connect.default_keys,
                    .update = visit->options->update,
                    .force = visit->options->force,
                    .sends_outputs = visit->options->sends_outputs,
                    .lock = step->is_personal ? NULL : visit->recipe->lock,
                    .is_refresh = visit->is_refreshing,
                    .stands_in = visit->connection.host->stands_in_for != NULL,
                    .follows_a_change = visit->prediction.something_changes,
                    .is_plan = visit->options->planning},
        .reader = step_reader(visit, index, arena),
        .visit = visit,
        .index = index,
        .facts = facts,
        .prediction = &visit->prediction,
    };
    PlanFunction *const own = visit->options->locking ? step->kind->lock : step->kind->plan;
    PlanFunction *const plan = state->plan ? state->plan : own;
    const bool minds_guards = plan == step->kind->plan || plan == step->kind->prefetch;
    if (plan &&
        (prepare(visit, index, planner) < 0 ||
         (minds_guards ? guards_plan(planner, state, plan) : plan(planner, state->spec)) < 0))
        planner_raise(planner, PLAN_FAILED);
    const Precondition *found = &planner->plan.precondition;
    state->exports = found->exports ? pairs_copy(&visit->arena, &found->values) : (PairList){0};
}

static void ask_ahead(Visit *visit, size_t index, size_t window, FactStore *facts)
{
    const bool is_current = facts == visit->facts;
    for (size_t i = index + 1; i < visit->section->steps.count && window && !interrupted(); i++) {
        probes_ask(visit, i, facts);
        if (!read_step(visit, i)->applies)
            continue;
        window--;
        if (is_current && visit->steps[i].settled_in == visit->generation)
            continue;
        SCOPED_ARENA(scratch);
        Planner planner;
        try_planning(visit, i, facts, &scratch, &planner);
        if (is_current && planner.state != PLAN_NEEDS_FACTS)
            visit->steps[i].settled_in = visit->generation;
    }
}

/* It holds only for a shell's first exchange, if that is one of facts alone. */
static void use_head_start(const Connection *connection, CallList *calls)
{
    if (!connection->head_start || shell_exchange_count(connection->shell))
        return;
    list_each (call, calls) {
        if (call->script == connection->head_start->script && !call->user) {
            call->takes_head_start = true;
            return;
        }
    }
}

int fetch_open_facts(Visit *visit, Error *error)
{
    facts_find_here(visit->facts);
    if (!visit->facts->open.count)
        return 0;

    SCOPED_ARENA(scratch);
    CallList calls = {0};
    mount_watch_add_call(&visit->connection, visit->facts, &scratch, NULL, &calls);
    facts_add_calls(visit->facts, &scratch, NULL, &calls);
    use_head_start(&visit->connection, &calls);
    if (shell_exchange(visit->connection.shell, &scratch, &calls, 0, error) < 0)
        return -1;
    mount_watch_take_answer(&visit->connection, visit->facts, &calls);
    facts_take_answers(visit->facts, &calls);
    return 0;
}

int fetch_facts(Visit *visit, size_t index, Error *error)
{
    ask_ahead(visit, index, visit->window, visit->facts);
    if (visit->window < visit->section->steps.count)
        visit->window *= 2;
    return fetch_open_facts(visit, error);
}

void decide(Visit *visit, size_t index, Arena *arena, Planner *planner)
{
    for (size_t round = 0;; round++) {
        arena_release(arena);
        try_planning(visit, index, visit->facts, arena, planner);
        if (planner->state != PLAN_NEEDS_FACTS)
            return;
        planner->state = PLAN_FAILED;
        if (round == ROUND_LIMIT) {
            fail(&planner->error, ERROR_STEP,
                 "the host's shell did not answer all of envboot's checks");
            return;
        }
        if (connection_make_ready(&visit->connection, &planner->error) < 0 ||
            fetch_facts(visit, index, &planner->error) < 0)
            return;
    }
}

int fetch_for_all_steps(Visit *visit, size_t index, Error *error)
{
    visit->window = visit->section->steps.count;
    for (size_t round = 0; round < ROUND_LIMIT; round++) {
        ask_ahead(visit, index, visit->window, visit->facts);
        if (!visit->facts->open.count)
            break;
        if (fetch_facts(visit, index, error) < 0)
            return -1;
    }
    return 0;
}

FactStore *questions_after(Visit *visit, size_t index)
{
    FactStore *store = facts_new();
    /* On this computer, the change may also be to the next steps' input files. */
    if (!visit->section->is_local)
        ask_ahead(visit, index, WINDOW_AFTER_CHANGE + visit->creations.steps.count, store);
    return store;
}

void replace_facts(Visit *visit, FactStore *fresh)
{
    facts_free(visit->facts);
    visit->facts = fresh;
    visit->generation++;
    visit->window = WINDOW_AFTER_CHANGE;
}

/* A step that tags leave out may use a secret that was not read, which does not matter here. */
static void find_peers(Visit *visit)
{
    visit->peers_found = true;
    for (size_t index = 0; index < visit->section->steps.count; index++) {
        StepReader reader = step_reader(visit, index, &visit->arena);
        PeerState peer = {.index = index};
        bool applies;
        Error ignored;
        if (!reader.step->kind->family || step_applies(&reader, &applies, &ignored) < 0 || !applies)
            continue;
        step_read_options(&reader, &peer.options, &ignored);
        list_push(&visit->arena, &visit->peers, peer);
    }
}

int plan_peers(Planner *planner, const char *family, Peers *peers)
{
    Visit *visit = planner->visit;
    if (!visit->peers_found)
        find_peers(visit);
    list_each (peer, &visit->peers) {
        StepReader reader = step_reader(visit, peer->index, &visit->arena);
        const Kind *kind = reader.step->kind;
        if (!text_equal(kind->family, family))
            continue;
        const int place = (int)peer->index - (int)planner->index;
        const char *name = peer->options.sudo;
        /* A later step's user may not be there yet. */
        const bool has_user = place <= 0 || !name || planner->context.stands_in ||
                              map_get(&visit->connection.accounts, name);
        if (!peer->user && has_user && !(peer->user = find_user(visit, name, planner)))
            return -1;
        if (peer->user && !peer->spec) {
            const char *home = peer->user->home;
            Error ignored;
            peer->spec = step_read_spec(&reader, home,
                                        visit->section->is_local ? visit->recipe->directory : home,
                                        &ignored);
        }
        if (peer->spec)
            list_push(planner->arena, peers,
                      {kind->role, peer->spec, peer->user, peer->options.in, &peer->options.env,
                       place, reader.step->is_personal});
    }
    return 0;
}
