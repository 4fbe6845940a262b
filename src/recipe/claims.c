/* Finds steps that would undo each other, from what each claims of a path. */
#include "decode.h"

#include "envboot/digest.h"
#include "envboot/files.h"
#include "envboot/text.h"

/* Aspects of this file's own. MADE and NAMED are also claimed of each folder above the path. */
#define MADE "is made"
#define FILLED "is filled"
#define REMOVED "is removed"
#define NAMED "is named"

typedef struct {
    Sha256 value;
    Position at;
    const Step *step;
    bool is_conditional;
} Claim;

static const char *claim_key(Arena *arena, const char *path, const char *aspect)
{
    return arena_strdup(arena, sha256_of_strings(STRINGS(path, aspect)).hex);
}

static const Claim *find_claim(const Claims *claims, const char *path, const char *aspect)
{
    return map_get(&claims->by_aspect, sha256_of_strings(STRINGS(path, aspect)).hex);
}

static void put_claim(const Check *check, const char *path, const char *aspect, const char *value)
{
    Claims *claims = check->claims;
    const Claim claim = {sha256_of(bytes_of(value)), check->at, claims->step,
                         claims->step_is_conditional};
    map_put(claims->arena, &claims->by_aspect, claim_key(claims->arena, path, aspect),
            arena_clone(claims->arena, &claim));
}

/* Two conditions may well exclude each other, and a file may be included twice. */
static bool is_rival(const Check *check, const Claim *other)
{
    const Step *step = check->claims->step;
    if (!other || other->step == step ||
        (other->is_conditional && check->claims->step_is_conditional))
        return false;
    return other->step->node != step->node ||
           (step->vars->loop && step->vars->loop == other->step->vars->loop);
}

static const char *fight_text(Check *check, const Claim *rival, const char *path)
{
    return arena_printf(check_arena(check),
                        "this step and the one at %s fight over %s: each undoes the other, so "
                        "every run would report a change",
                        position_text(check_arena(check), rival->at),
                        starts_with(path, SOME_HOME) ? path + 1 : path);
}

static void warn_of_rival(Check *check, const Claim *rival, const char *path)
{
    if (is_rival(check, rival))
        diagnose_warning(check->expander.diagnostics, check->at,
                         "Make them one step, or give them conditions that exclude each other.",
                         "%s", fight_text(check, rival, path));
}

/* A bake ends with a pass that must change nothing, so there a sure fight is an error. */
static bool report_removal(Check *check, const Claim *rival, const char *path, bool is_sure)
{
    static const char hint[] =
        "Give the step that makes it `creates: PATH`, with a path that stays, such as the "
        "installed program's.";
    if (!is_rival(check, rival))
        return false;
    if (is_sure && check->expander.scope->recipe->baking && !rival->is_conditional &&
        !check->claims->step_is_conditional && !check->claims->step_is_guarded)
        diagnose(check->expander.diagnostics, check->at, hint, "%s",
                 fight_text(check, rival, path));
    else
        diagnose_warning(check->expander.diagnostics, check->at, hint, "%s",
                         fight_text(check, rival, path));
    return true;
}

/* NULL past the last. A home is a root of its own, since where it lies is not known yet. */
static const char *folder_above(Check *check, const char *path)
{
    const char *above = path_parent(check_arena(check), path);
    return text_is_any(above, "/", ".") ? NULL : above;
}

/* What is removed within a folder that a step fills may or may not be that step's. It is taken to
 * be if a command used it in between, as one uses an installer. */
static void report_makers(Check *check, const char *path, bool is_sure)
{
    const Claims *claims = check->claims;
    if (report_removal(check, find_claim(claims, path, MADE), path, is_sure))
        return;
    const Claim *user = find_claim(claims, path, NAMED);
    for (const char *above = path; user && (above = folder_above(check, above));) {
        const Claim *filler = find_claim(claims, above, FILLED);
        if (filler && filler->step->index < user->step->index &&
            report_removal(check, filler, path, false))
            return;
    }
}

void check_claim_made(Check *check, const char *path)
{
    if (!check->claims || check->claims->step_is_guarded)
        return;
    for (; path; path = folder_above(check, path)) {
        report_removal(check, find_claim(check->claims, path, REMOVED), path, true);
        put_claim(check, path, MADE, "");
    }
}

void check_claim_filled(Check *check, const char *path)
{
    check_claim_made(check, path);
    if (check->claims && !check->claims->step_is_guarded)
        put_claim(check, path, FILLED, "");
}

void check_claim_named(Check *check, const char *path, bool removes)
{
    if (check->claims && removes)
        report_makers(check, path, false);
    for (; check->claims && !removes && path; path = folder_above(check, path))
        put_claim(check, path, NAMED, "");
}

/* A guarded step runs only until its guard holds, so it cannot keep up a fight. */
void check_claim(Check *check, const char *path, const char *aspect, const char *value)
{
    const Claims *claims = check->claims;
    if (!claims || !value)
        return;
    const bool is_whole = text_equal(aspect, CLAIM_WHOLE);
    const bool removes = is_whole && state_is_absent(value);
    if (removes)
        report_makers(check, path, true);
    if (claims->step_is_guarded)
        return;
    if (removes)
        put_claim(check, path, REMOVED, "");
    else if (is_whole)
        check_claim_made(check, path);

    /* A removal stands apart, so that its fight is reported once. */
    const Claim *same = removes ? NULL : find_claim(claims, path, aspect);
    if (same && !text_equal(same->value.hex, sha256_of(bytes_of(value)).hex))
        warn_of_rival(check, same, path);
    if (is_whole)
        warn_of_rival(check, find_claim(claims, path, CLAIM_PART), path);
    if (starts_with(aspect, CLAIM_PART)) {
        warn_of_rival(check, find_claim(claims, path, CLAIM_WHOLE), path);
        warn_of_rival(check, find_claim(claims, path, REMOVED), path);
        put_claim(check, path, CLAIM_PART, value);
    }
    if (!removes)
        put_claim(check, path, aspect, value);
}
