/* The life of a visit to a host, the pool of them, and what a command can do with one. */
#include "visit.h"
#include "actions.h"
#include "scripts.h"

#include "envboot/process.h"

typedef struct {
    const VisitRequest *request;
    const HostList *hosts;
    bool follows_a_change;
    OnceBoard once;
    pthread_mutex_t mutex; /* for what follows */
    Outcome *outcome;
    size_t failed_hosts;
    size_t first_not_started;
    size_t not_started;
} Pool;

/* It stands for a command that plans as if it were one more step. */
static Step blank_step(const Recipe *recipe)
{
    static const Field no_fields[] = {{0}};
    static const Kind kind = {.name = "visit", .fields = no_fields};
    static const Node blank = {.type = NODE_MAP};
    const Node *sudo = node_get(recipe->root, "sudo");
    return (Step){.kind = &kind,
                  .index = recipe->steps.steps.count + 1,
                  .node = &blank,
                  .body = &blank,
                  .vars = &recipe->vars,
                  .default_sudo = node_is_null(sudo) ? NULL : sudo,
                  .identity = "",
                  .meaning = "",
                  .selected = true};
}

static int open_connection(Visit *visit, Error *error)
{
    Fleet *fleet = visit->recipe->fleet;
    if (fleet)
        fleet->expect_greeting(fleet, &visit->scope);
    const int result = connection_open(&visit->connection, error);
    if (fleet)
        fleet->take_greeting(fleet, &visit->scope, result < 0 ? NULL : visit->scope.facts);
    return result;
}

/* The visit is zero, but for what the pool gives it. It must be closed also after a failure. */
static int open_and_work(Visit *visit, const VisitRequest *request, const Host *host, Error *error)
{
    EngineOptions *options = arena_clone(&visit->arena, request->options);
    options->planning |= !request->section && !request->refresh;
    const ProbeSet probes =
        request->probes | (request->refresh ? request->refresh->steps.probes : 0);
    visit->refresh = request->refresh;
    visit->options = options;
    visit->recipe = request->recipe;
    visit->section = request->section ? request->section : &request->recipe->steps;
    visit->last_step = blank_step(visit->recipe);
    visit->scope = host->scope;
    visit->scope.facts = &visit->connection.facts;
    const size_t count = visit->section->steps.count;
    visit->steps = arena_alloc(&visit->arena, (count + 1) * sizeof(*visit->steps));
    visit->facts = facts_new();
    visit->generation = 1;
    visit->connection = (Connection){
        .host = host,
        .section = visit->section,
        .options = options,
        .probes = visit->section->probes | probes,
        .head_start = request->section && !options->locking ? request->section->head_start : NULL,
        .activity = activity_open(request->is_aside ? "(fleet)" : host->scope.name)};
    const double started = clock_now();
    const bool is_ready =
        open_connection(visit, error) == 0 && connection_make_ready(&visit->connection, error) == 0;
    report_timing(host->scope.name, TIMING_CONNECT, "connecting", clock_now() - started);
    if (!is_ready || (probes && assume_preconditions(visit, 0, count, error) < 0))
        return -1;
    return request->work(visit, request->context, error);
}

static void close_visit(Visit *visit)
{
    prefetcher_finish(visit);
    connection_close(&visit->connection);
    activity_close(visit->connection.activity);
    facts_free(visit->facts);
    creations_release(&visit->creations);
    arena_release(&visit->prediction.arena);
    arena_release(&visit->plan_arena);
    arena_release(&visit->arena);
}

static OnceBoard once_board(Arena *arena, const VisitRequest *request, size_t hosts)
{
    const Section *section = request->refresh ? &request->refresh->steps : request->section;
    const size_t steps = section ? section->steps.count : 0;
    return (OnceBoard){PTHREAD_MUTEX_INITIALIZER, arena_alloc(arena, hosts * sizeof(size_t)),
                       arena_alloc(arena, steps * sizeof(OnceResult))};
}

int visit_host(const VisitRequest *request, const Host *host, Error *error)
{
    SCOPED_ARENA(scratch);
    OnceBoard once = once_board(&scratch, request, 1);
    CLEANUP(close_visit) Visit visit = {.once = &once};
    return open_and_work(&visit, request, host, error);
}

static bool may_start(Pool *pool, size_t position)
{
    const size_t limit = pool->request->options->max_failures;
    pthread_mutex_lock(&pool->mutex);
    const bool may = !limit || pool->failed_hosts < limit;
    if (!may && (!pool->not_started++ || position < pool->first_not_started))
        pool->first_not_started = position;
    pthread_mutex_unlock(&pool->mutex);
    return may;
}

static void report_not_started(const Pool *pool)
{
    SCOPED_ARENA(scratch);
    const char *first = pool->hosts->items[pool->first_not_started].scope.name;
    report_warning(NULL, "Fix the failures, and run envboot again.",
                   "after %s had failed, --max-failures left out %s%s",
                   counted(&scratch, pool->request->options->max_failures, "host"), first,
                   pool->not_started > 1
                       ? arena_printf(&scratch, " and %zu more", pool->not_started - 1)
                       : "");
}

static void visit_in_pool(void *context, size_t position)
{
    Pool *pool = context;
    if (!may_start(pool, position)) {
        once_pass(&pool->once, position, SIZE_MAX);
        activity_close(activity_open(pool->hosts->items[position].scope.name));
        return;
    }
    CLEANUP(close_visit)
    Visit visit = {.once = &pool->once,
                   .position = position,
                   .prediction.something_changes = pool->follows_a_change};
    Totals *totals = &visit.outcome.totals;
    Error error;
    if (open_and_work(&visit, pool->request, &pool->hosts->items[position], &error) < 0 &&
        error.category != ERROR_INTERRUPTED) {
        report_error(visit.scope.name, &error);
        totals->steps[STEP_FAILED] += error.category == ERROR_LOCK;
        totals->unreachable += error.category != ERROR_LOCK;
    }
    once_pass(&pool->once, position, SIZE_MAX);
    const bool failed = totals->unreachable || totals->steps[STEP_FAILED];
    if (pool->request->on_failure && failed)
        pool->request->on_failure(pool->request->context);

    pthread_mutex_lock(&pool->mutex);
    for (size_t status = 0; status < STEP_STATUS_COUNT; status++)
        pool->outcome->totals.steps[status] += totals->steps[status];
    pool->outcome->totals.unreachable += totals->unreachable;
    pool->failed_hosts += failed;
    pool->outcome->found_drift |= visit.outcome.found_drift;
    pthread_mutex_unlock(&pool->mutex);
}

void visit_hosts(const VisitRequest *request, const HostList *hosts, Outcome *outcome)
{
    SCOPED_ARENA(scratch);
    Pool pool = {
        .request = request,
        .hosts = hosts,
        .follows_a_change = request->options->planning && outcome->totals.steps[STEP_CHANGED],
        .once = once_board(&scratch, request, hosts->count),
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .outcome = outcome,
        .failed_hosts = outcome->totals.unreachable,
    };
    parallel_for(hosts->count, request->options->jobs, visit_in_pool, &pool);
    if (pool.not_started)
        report_not_started(&pool);
}

Arena *visit_arena(Visit *visit)
{
    return &visit->arena;
}

size_t visit_position(const Visit *visit)
{
    return visit->position;
}

Totals *visit_totals(Visit *visit)
{
    return &visit->outcome.totals;
}

const HostFacts *visit_facts(const Visit *visit)
{
    return &visit->connection.facts;
}

Activity *visit_activity(const Visit *visit)
{
    return visit->connection.activity;
}

Shell *visit_shell(const Visit *visit)
{
    return visit->connection.shell;
}

int visit_exchange(Visit *visit, Arena *arena, CallList *calls, Error *error)
{
    while (shell_exchange(visit->connection.shell, arena, calls, 0, error) < 0) {
        if (connection_recover(&visit->connection, "", error) < 0)
            return -1;
        list_each (call, calls) {
            call->ran = false;
            call->refusal = NULL;
        }
    }
    visit->connection.losses = 0;
    list_each (call, calls) {
        if (call->refusal)
            return fail_as(error, call->refusal);
    }
    return 0;
}

void visit_add_unlock(Visit *visit, Arena *arena, CallList *calls)
{
    if (visit->connection.holds_lock)
        list_push(arena, calls, {.script = &script_unlock});
    visit->connection.holds_lock = false;
}

static int plan_instead(Visit *visit, size_t index, PlanFunction *plan, Planner *planner,
                        Error *error)
{
    visit->steps[index].plan = plan;
    decide(visit, index, &visit->plan_arena, planner);
    *error = planner->error;
    return planner->state == PLAN_DECIDED ? 0 : -1;
}

int visit_plan(Visit *visit, const char *in, PlanFunction *plan, void *data, Error *error)
{
    const size_t own = visit->section->steps.count;
    read_step(visit, own);
    visit->steps[own].options.in = in;
    visit->steps[own].spec = data;
    return plan_instead(visit, own, plan, &(Planner){0}, error);
}

const char *visit_last_in(Visit *visit, const char *family)
{
    for (size_t index = visit->section->steps.count; index--;) {
        const Step *step = step_at(visit, index);
        if (step->selected && text_equal(step->kind->family, family) &&
            !step_at(visit, index)->is_personal && read_step(visit, index)->applies)
            return visit->steps[index].options.in;
    }
    return NULL;
}

static int find_only_step(Visit *visit, size_t *index, Error *error)
{
    size_t found = 0;
    for (size_t i = 0; i < visit->section->steps.count; i++) {
        if (step_at(visit, i)->selected && read_step(visit, i)->applies && !found++)
            *index = i;
    }
    if (found == 1)
        return 0;
    if (!found) {
        fail(error, ERROR_USAGE, "no step for this command applies to the host");
        return with_hint(error, "Check the step's `when`, and -H.");
    }
    fail(error, ERROR_USAGE, "%zu %s steps apply to the host", found,
         step_at(visit, *index)->kind->name);
    return with_hint(error, "Give them `tags`, and choose one with --tags.");
}

int visit_plan_step(Visit *visit, PlanFunction *plan, const void **spec, Call *call, Error *error)
{
    size_t index = 0;
    Planner planner;
    if (find_only_step(visit, &index, error) < 0 ||
        assume_preconditions(visit, 0, index, error) < 0 ||
        plan_instead(visit, index, plan, &planner, error) < 0)
        return -1;
    *spec = visit->steps[index].spec;
    *call = action_call(&planner.context, planner.plan.actions.items[0]);
    call->env = planner.context.env;
    return 0;
}

static StepReview review(Visit *visit, size_t index)
{
    Arena *arena = &visit->arena;
    SCOPED_ARENA(scratch);
    Planner planner;
    decide(visit, index, &scratch, &planner);
    const Plan *plan = &planner.plan;
    StepReview review = {.title = arena_strdup(arena, step_title(&planner.reader)),
                         .spec = visit->steps[index].spec,
                         .warnings = pairs_copy(arena, &plan->warnings),
                         .precondition = {.is_unmet = plan->precondition.is_unmet,
                                          .values = pairs_copy(arena, &plan->precondition.values)}};
    if (planner.state != PLAN_DECIDED)
        review.error = arena_clone(arena, &planner.error);
    copy_strings(arena, &review.changes, &plan->changes);
    return review;
}

StepReviews visit_review(Visit *visit, const Kind *kind)
{
    StepReviews reviews = {0};
    for (size_t index = 0; index < visit->section->steps.count; index++) {
        if (step_at(visit, index)->kind == kind && read_step(visit, index)->applies)
            list_push(&visit->arena, &reviews, review(visit, index));
    }
    return reviews;
}

void once_pass(OnceBoard *board, size_t host, size_t steps)
{
    pthread_mutex_lock(&board->mutex);
    board->passed[host] = steps;
    pthread_mutex_unlock(&board->mutex);
}

bool once_is_decided(OnceBoard *board, size_t host, size_t step, OnceResult *result)
{
    pthread_mutex_lock(&board->mutex);
    size_t earlier = 0;
    while (earlier < host && board->passed[earlier] > step)
        earlier++;
    *result = board->results[step];
    pthread_mutex_unlock(&board->mutex);
    return result->host || earlier == host;
}

void once_settle(OnceBoard *board, size_t step, OnceResult result)
{
    pthread_mutex_lock(&board->mutex);
    board->results[step] = result;
    pthread_mutex_unlock(&board->mutex);
}
