#include "project_state.h"
#include "envboot/digest.h"
#include "envboot/text.h"
#include "scripts.h"

#include <string.h>

/* What a step's last good run left: the receipt "done project SLOT KEY INPUTS ENTRY...". */
typedef struct {
    const char *key; /* NULL if there was no such run */
    const char *inputs;
    StringList entries;
} Receipt;

static Receipt read_receipt(Arena *arena, const PythonFact *host, size_t slot)
{
    const char *text = python_receipt(host, arena_printf(arena, "done project %zu", slot));
    const StringList words = text_split(arena, text ? text : "", " ");
    if (words.count < 2)
        return (Receipt){0};
    return (Receipt){words.items[0], words.items[1], {words.items + 2, words.count - 2, 0}};
}

size_t project_slot(const Environment *environment)
{
    size_t count = 0;
    list_each (step, &environment->steps)
        count += step->place < 0 && python_role(step)->backend;
    return count;
}

static const Installed *installed_as(const InstalledList *list, const char *entry)
{
    list_each (item, list) {
        if (text_equal(item->entry, entry))
            return item;
    }
    return NULL;
}

InstalledList project_dists(Arena *arena, const Environment *environment)
{
    InstalledList dists = {0};
    size_t slot = 0;
    list_each (step, &environment->steps) {
        if (!python_role(step)->backend)
            continue;
        const Receipt receipt = read_receipt(arena, environment->host, slot++);
        list_each (entry, &receipt.entries) {
            const Installed *dist = installed_as(&environment->host->dists, *entry);
            if (dist)
                list_push(arena, &dists, *dist);
        }
    }
    return dists;
}

static Installed installed_entry(Arena *arena, const char *entry)
{
    return ends_with(entry, ".json") ? installed_record(arena, entry)
                                     : installed_dist(arena, entry);
}

/* A refresh repairs nothing, so it does not look. */
static const char *fact_damage(Planner *planner, const ProjectRun *run)
{
    static const FactType damage = {&script_project_damage, .is_slow = true,
                                    .read = fact_read_text};
    const StepContext *context = plan_context(planner);
    if (context->is_refresh)
        return "";
    const char *prefix = run->environment->which;
    const Sha256 digest = sha256_of(bytes_of(prefix));
    return fact_ask(
        planner, &damage, NULL,
        STRINGS(prefix, digest.hex, run->root, run->slot, context->is_plan ? "plan" : "apply"));
}

const ProjectState *fact_project(Planner *planner, const ProjectRun *run)
{
    Arena *arena = plan_arena(planner);
    StringList question = project_arguments(arena, run);
    list_push(arena, &question, NULL);
    const char *text = fact_ask(planner, run->tool->state, NULL, question.items);
    const char *damage = fact_damage(planner, run);
    if (!text || !damage)
        return NULL;
    ProjectState *state = arena_new(arena, ProjectState);
    state->summary = python_fact_from(arena, text);
    const StringList lines = text_split(arena, text, "\n");
    list_each (line, &lines) {
        char *value = arena_strdup(arena, *line);
        const char *key = strsep(&value, " ");
        list_push(arena, &state->lines, {key, value ? value : ""});
    }
    state->has_copies = text_equal(damage, "copied\n");
    const StringList entries = text_split(arena, state->has_copies ? "" : damage, "\n");
    list_each (entry, &entries)
        list_push(arena, &state->damaged, installed_entry(arena, *entry));
    return state;
}

static const char *reason_in_packages(Arena *arena, const PythonFact *host, const Receipt *receipt,
                                      const ProjectState *state)
{
    InstalledList lost = {0};
    list_each (entry, &receipt->entries) {
        if (!installed_as(&host->dists, *entry) && !installed_as(&host->records, *entry))
            list_push(arena, &lost, installed_entry(arena, *entry));
    }
    const char *others = installed_others(arena, &lost);
    if (lost.count)
        return arena_printf(arena, "put back %s %s%s, which %s removed or replaced",
                            lost.items[0].name, lost.items[0].version, others,
                            *others ? "were" : "was");
    others = installed_others(arena, &state->damaged);
    if (state->damaged.count)
        return arena_printf(arena, "repair %s%s, which %s", state->damaged.items[0].name, others,
                            *others ? "have lost files" : "has lost a file");
    if (state->has_copies)
        return "replace what was copied from another environment";
    const char *extra = pairs_find(&state->lines, "extra");
    if (extra)
        return arena_printf(arena, "remove what the lock does not have, such as %s",
                            installed_entry(arena, extra).name);
    return NULL;
}

static const char *reason_in_apply(Planner *planner, const ProjectRun *run, const Receipt *receipt,
                                   const ProjectState *state)
{
    Arena *arena = plan_arena(planner);
    const PythonFact *host = run->environment->host;
    if (python_receipt(host, "pending project"))
        return "repair an install that did not finish";
    if (!python_fact_exists(host))
        return arena_printf(arena, "create the environment %s",
                            environment_title(planner, run->environment));
    if (!text_equal(receipt->key, run->key))
        return arena_printf(arena, "install whatever %s finds missing", run->tool->name);
    if (!text_equal(receipt->inputs, pairs_find(&state->lines, "inputs")))
        return "install what has changed in the project or its lock";
    const char *reason = reason_in_packages(arena, host, receipt, state);
    if (reason)
        return reason;
    if (pairs_find(&state->lines, "incomplete"))
        return arena_printf(arena, "put back the environment's Python, activation or %s",
                            run->tool->name);
    return plan_context(planner)->update && pairs_find(&state->lines, "unlocked") ? "solve again"
                                                                                  : NULL;
}

bool project_was_begun(Arena *arena, const Environment *environment)
{
    return read_receipt(arena, environment->host, project_slot(environment)).key ||
           python_receipt(environment->host, "pending project");
}

/* A refresh follows the lock and finishes what it began. What the user has changed in the
 * environment stays until the next apply. */
const char *project_reason_to_run(Planner *planner, const ProjectRun *run,
                                  const ProjectState *state)
{
    const PythonFact *host = run->environment->host;
    const Receipt receipt = read_receipt(plan_arena(planner), host, project_slot(run->environment));
    if (plan_context(planner)->is_refresh && !python_receipt(host, "pending project") &&
        text_equal(receipt.inputs, pairs_find(&state->lines, "inputs")))
        return NULL;
    return reason_in_apply(planner, run, &receipt, state);
}

const PythonFact *project_as_left(Arena *arena, const Environment *environment,
                                  const ProjectState *state)
{
    PythonFact *host = arena_clone(arena, state->summary);
    const Receipt receipt = read_receipt(arena, host, project_slot(environment));
    list_each (entry, &receipt.entries) {
        InstalledList *list = ends_with(*entry, ".json") ? &host->records : &host->dists;
        list_push(arena, list, installed_entry(arena, *entry));
    }
    return host;
}
