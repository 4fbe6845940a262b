#include "earlier_steps.h"

#include "envboot/files.h"
#include "envboot/text.h"
#include "source_files.h"

/* NULL if the step makes none on this host. Another user's home is not looked up, since that would
 * take a round trip. */
static const char *place_of(Planner *planner, const Step *step)
{
    const StepContext *context = plan_context(planner);
    HostScope scope = context->recipe_host->scope;
    scope.facts = context->host;
    StepReader reader = {plan_arena(planner), context->recipe, step, &scope, false};
    bool applies;
    Error ignored;
    if (step_applies(&reader, &applies, &ignored) < 0 || !applies)
        return NULL;
    StepOptions options;
    step_read_options(&reader, &options, &ignored);
    const char *user = options.sudo ? options.sudo : context->host->login.name;
    const char *home = text_equal(user, context->user->name) ? context->user->home : SOME_HOME;
    const void *spec = step_read_spec_without_secrets(&reader, home, home, &ignored);
    return spec ? step->kind->place(reader.arena, spec, home) : NULL;
}

static bool sends_into(Planner *planner, const SyncSpec *spec, const char *place)
{
    if (path_within(spec->path, place))
        return true;
    const SourceFiles *files =
        path_within(place, spec->path) ? fact_source_files(planner, spec) : NULL;
    const char *below = files ? after_prefix(after_prefix(place, spec->path), "/") : NULL;
    for (size_t i = 0; below && i < files->count; i++) {
        if (path_within(files->items[i].name, below))
            return true;
    }
    return false;
}

int require_earlier_steps(Planner *planner, const SyncSpec *spec)
{
    const StepContext *context = plan_context(planner);
    int result = 0;
    for (const Step *step = context->section->steps.items; step < context->step; step++) {
        if (!step->kind->place || (step->selected && !context->is_refresh))
            continue;
        const char *place = place_of(planner, step);
        if (!place || !(path_within(spec->path, place) || path_within(place, spec->path)))
            continue;
        const PathFact *found = fact_path(planner, place);
        if (!found) {
            result = -1;
            continue;
        }
        const bool is_missing = found->type == PATH_ABSENT && !found->link_target;
        if ((is_missing || (found->is_empty && step->kind->fills_place)) &&
            sends_into(planner, spec, place))
            return plan_fail(planner, "Run `envboot apply` first, with that step.",
                             "step %zu, `%s`, has not made %s yet, so nothing was sent",
                             step->index, step->kind->name, place);
    }
    return result;
}
