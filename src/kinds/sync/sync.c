#include "envboot/sync.h"

#include "earlier_steps.h"
#include "envboot/file_plan.h"
#include "envboot/files.h"
#include "envboot/machines.h"
#include "envboot/text.h"
#include "send_outputs.h"
#include "sync_changes.h"

#include <string.h>

enum {
    LARGE_FILE_SIZE = 50 * 1000 * 1000,
    NAMES_IN_A_LINE = 3,
    CONFLICTS_SHOWN = 20,
    CHANGES_PREDICTED = 1000,
};

static const Field fields[] = {
    FIELD(SyncSpec, path, FIELD_PATH, .flags = FIELD_REQUIRED,
          .help = "The folder on the host. It is made if it is missing."),
    FIELD(SyncSpec, source, FIELD_INPUT,
          .help = "The folder on this computer. By default it is the recipe's."),
    FIELD(SyncSpec, exclude, FIELD_TEXT, .flags = FIELD_MANY,
          .help = "Patterns, as in .gitignore, of files that are neither sent nor deleted."),
    FIELD(SyncSpec, include, FIELD_TEXT, .flags = FIELD_MANY,
          .help = "Patterns of files to send although git ignores them, `exclude` matches them or "
                  "they look like secrets."),
    FIELD(SyncSpec, outputs, FIELD_TEXT, .flags = FIELD_MANY,
          .help = "Patterns of the results that `envboot pull` brings back. Untracked files that "
                  "match are not sent."),
    {0},
};

static void check_patterns(Check *check, const char *field, const StringList *patterns)
{
    list_each (pattern, patterns) {
        if (strpbrk(*pattern, "\r\n"))
            check_error(check, field, "Write a list, with one pattern in each item.",
                        "a pattern in '%s' holds a line break", field);
        else if (starts_with(*pattern, "~/") || starts_with(*pattern, "../"))
            check_error(
                check, field, "Write it relative to the synced folder, such as checkpoints/.",
                "the pattern %s leads out of the folder, and would match nothing", *pattern);
    }
}

static void check(Check *check, const void *data)
{
    const SyncSpec *spec = data;
    check_not_under_local(check, "would send this computer's files to itself");
    if (spec->source && input_on_host(spec->source))
        check_error(check, "source", "Copy a folder on the host with a `run` step.",
                    "'source' is a folder on this computer");
    check_no_empty_substitution(check, "path");
    check_patterns(check, "exclude", &spec->exclude);
    check_patterns(check, "include", &spec->include);
    check_patterns(check, "outputs", &spec->outputs);
}

/* The first few of many names. */
typedef struct {
    StringList first;
    size_t count;
    uint64_t size;
} Tally;

static void tally_add(Arena *arena, Tally *tally, const char *name, size_t limit)
{
    if (tally->count++ < limit)
        list_push(arena, &tally->first, name);
}

static const char *tally_text(Arena *arena, const Tally *tally, const char *separator)
{
    const char *names = strings_join(arena, &tally->first, separator);
    const size_t rest = tally->count - tally->first.count;
    return rest ? arena_printf(arena, "%s%sand %zu more", names, separator, rest) : names;
}

static const char *few_of(Arena *arena, const StringList *names)
{
    Tally tally = {0};
    list_each (name, names)
        tally_add(arena, &tally, *name, CONFLICTS_SHOWN);
    return tally_text(arena, &tally, ", ");
}

static void warn_of_left_out(Planner *planner, const SourceFiles *source)
{
    Arena *arena = plan_arena(planner);
    if (source->secrets.count)
        plan_warning(planner,
                     "To send such a file, name it in the step's `include`. To end this warning, "
                     "name it in .gitignore.",
                     "did not send files that look like secrets: %s",
                     few_of(arena, &source->secrets));
    if (source->case_twins.count)
        plan_warning(planner, "Rename one of each pair in git, or name it in the step's `exclude`.",
                     "left out %s, since this disk has one file for names that differ only in case",
                     few_of(arena, &source->case_twins));
}

static const char *conflict_text(Arena *arena, const SyncFile *file)
{
    const char *why = "";
    if (file->obstacle)
        why = arena_printf(arena, " (on the host, %s is a link or a file)", file->obstacle->name);
    else if (!file->here)
        why = " (deleted here, and edited on the host)";
    else if (file->there->now.type == TREE_DIRECTORY)
        why = " (a directory on the host)";
    else if (!file->there->base.type)
        why = " (the host has another version, which this folder did not send)";
    return arena_printf(arena, "%s%s", file->name, why);
}

static int fail_on_conflicts(Planner *planner, const SyncComparison *comparison)
{
    Arena *arena = plan_arena(planner);
    Tally conflicts = {0};
    list_each (file, comparison) {
        if (file->verdict == SYNC_CONFLICT)
            tally_add(arena, &conflicts, conflict_text(arena, file), CONFLICTS_SHOWN);
    }
    if (!conflicts.count || plan_context(planner)->force)
        return 0;
    fail(plan_error(planner), ERROR_CONFLICT,
         "conflict: %zu %s changed both here and on the host, so nothing was sent\n  %s",
         conflicts.count, conflicts.count == 1 ? "file has" : "files have",
         tally_text(arena, &conflicts, "\n  "));
    return with_hint(plan_error(planner),
                     "`envboot sync --force` sends this computer's version, and keeps a copy of "
                     "the host's. To merge them, first fetch the host's with `envboot pull --to "
                     "DIR -- PATH`.");
}

static void describe_edits(Planner *planner, const SyncComparison *comparison)
{
    Arena *arena = plan_arena(planner);
    Tally edited = {0};
    Tally undone = {0};
    list_each (file, comparison) {
        if (file->verdict == SYNC_HOST_EDIT && !file->obstacle)
            tally_add(arena, &edited, file->name, NAMES_IN_A_LINE);
        if (file->loses_step_edit)
            tally_add(arena, &undone, file->name, NAMES_IN_A_LINE);
        if (file->verdict == SYNC_SEND && !file->here->is_tracked &&
            file->here->size > LARGE_FILE_SIZE)
            plan_warning(planner,
                         "If the host does not need it, press Ctrl-C, and name it in .gitignore or "
                         "in the step's `exclude`.",
                         "%s is untracked and very large (%s), and is about to be sent", file->name,
                         format_size(arena, file->here->size));
    }
    if (edited.count)
        plan_note(planner, "edited on the host, for `envboot pull`: %s",
                  tally_text(arena, &edited, ", "));
    if (undone.count)
        plan_warning(planner,
                     "Run `envboot apply` to make that step's edit again. If this is an apply, a "
                     "step after `sync` does so at once.",
                     "this replaces what another step wrote in %s",
                     tally_text(arena, &undone, ", "));
}

static void describe_changes(Planner *planner, const TreeUpdate *update)
{
    Arena *arena = plan_arena(planner);
    Tally sent = {0};
    Tally deleted = {0};
    for (size_t i = 0; i < update->count; i++) {
        const TreeChange *change = &update->changes[i];
        if (change->new.digest)
            tally_add(arena, &sent, change->name, NAMES_IN_A_LINE);
        else if (change->old.digest)
            tally_add(arena, &deleted, change->name, NAMES_IN_A_LINE);
        sent.size += change->size;
    }
    if (sent.count > NAMES_IN_A_LINE)
        plan_change(planner, "send %zu files (%s)", sent.count, format_size(arena, sent.size));
    else if (sent.count)
        plan_change(planner, "send %s", tally_text(arena, &sent, ", "));
    if (deleted.count)
        plan_change(planner, "delete %s", tally_text(arena, &deleted, ", "));
    if (!update->count && !update->changes_nothing)
        plan_change(planner, "create %s", path_as_shown(planner, update->tree.root));
}

static void predict(Planner *planner, const TreeUpdate *update, bool has_root)
{
    const char *root = update->tree.root;
    if (!has_root || update->count > CHANGES_PREDICTED) {
        plan_leaves_unknown(planner, root);
        return;
    }
    for (size_t i = 0; i < update->count; i++)
        plan_leaves_unknown(planner, path_join(plan_arena(planner), root, update->changes[i].name));
}

static int check_place(Planner *planner, const SyncSpec *spec, const PathFact *root)
{
    const StepContext *context = plan_context(planner);
    const char *source = sync_source(context->recipe, spec);
    if (!context->is_remote && path_within(spec->path, source) && !text_equal(spec->path, source))
        return plan_fail(planner, "Choose a `path` outside it, or another host.",
                         "%s lies inside the source %s, which would be copied into itself",
                         spec->path, source);
    if (root->link_target && root->type == PATH_ABSENT)
        return plan_directory(planner, spec->path, (Attributes){0});
    return expect_type_or_absent(planner, spec->path, root, PATH_DIRECTORY);
}

static int plan(Planner *planner, const void *data)
{
    const SyncSpec *spec = data;
    const PathFact *root = fact_path(planner, spec->path);
    if ((root && check_place(planner, spec, root) < 0) ||
        (root && !root->is_empty && plan_waits_on_path(planner, spec->path)))
        return -1;
    const int earlier = require_earlier_steps(planner, spec);
    SyncComparison comparison;
    if (sync_compare(planner, spec, &comparison) < 0 || !root || earlier < 0 ||
        fail_on_conflicts(planner, &comparison) < 0)
        return -1;
    warn_of_left_out(planner, comparison.source);
    describe_edits(planner, &comparison);
    TreeUpdate update;
    const bool is_needed = sync_changes(planner, spec, &comparison, &update);
    if (plan_context(planner)->sends_outputs && update.changes_nothing)
        return plan_send_outputs(planner, spec, &comparison);
    if (!is_needed || (update.changes_nothing && plan_context(planner)->is_plan))
        return 0;
    if (plan_context(planner)->sends_outputs)
        plan_again(planner);
    describe_changes(planner, &update);
    predict(planner, &update, sync_find(&comparison, "") != NULL);
    plan_tree_update(planner, &update);
    return 0;
}

static const char *inputs_digest(const Recipe *recipe, const void *spec, Error *error)
{
    const SourceFiles *files = sync_source_files(recipe, spec, true, error);
    return files ? files->digest : NULL;
}

static void add_needs(const void *data, MachineNeeds *needs)
{
    const SyncSpec *spec = data;
    list_push(needs->arena, &needs->folders, spec->path);
}

const Kind kind_sync = {
    .name = "sync",
    .purpose = PURPOSE_PROJECT,
    .summary = "Copy your project to the host, with your uncommitted edits.",
    .details =
        "It sends the files that git tracks or would track, submodules included, as they are on "
        "this computer's disk. It never writes `.git`. Below a `git` step for the same path, the "
        "host has a real checkout with your edits on top.\n\n"
        "Each file is compared with what the last sync left. An edit made only on the host stays "
        "there. A file that has changed on both sides is a conflict: the step fails, and sends "
        "nothing. A file that you deleted is deleted on the host if it is unchanged there. An "
        "untracked file that looks like a secret is left out, with a warning.",
    .example = "- sync: {path: ~/nanochat, exclude: [notebooks/], outputs: [checkpoints/]}\n",
    .fields = fields,
    .has_shorthand = true,
    .spec_size = sizeof(SyncSpec),
    .check = check,
    .plan = plan,
    .needs = add_needs,
    .inputs_digest = inputs_digest,
    .refreshes = true,
    .family = SYNC_FAMILY,
};
