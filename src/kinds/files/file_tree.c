/* Most of a tree travels as one stream; see tree.h. An entry that needs more care, such as one
 * whose place on the host is a symlink, is planned as a step of its own would be. */
#include "file_tree.h"

#include "envboot/files.h"
#include "envboot/text.h"
#include "envboot/tree.h"
#include "file_diff.h"
#include "scripts.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    /* Of a tree with more changes, `plan` shows no diffs, and `apply` does not name each. */
    DETAIL_COUNT_LIMIT = 2000,
    DETAIL_SIZE_LIMIT = 10 * 1000 * 1000,
};

Attributes attributes_of(const FileSpec *spec)
{
    return (Attributes){spec->mode, spec->owner, spec->group};
}

const char *destination_of(Arena *arena, const FileSpec *spec, const InputEntry *entry)
{
    return *entry->relative ? path_join(arena, spec->path, entry->relative) : spec->path;
}

static int plan_entry(Planner *planner, const FileSpec *spec, const InputEntry *entry)
{
    const char *path = destination_of(plan_arena(planner), spec, entry);
    if (entry->type == INPUT_DIRECTORY) {
        const PathFact *found = fact_path(planner, path);
        const char *mode = found && found->type == PATH_ABSENT && entry->is_private ? "700" : NULL;
        return plan_directory(planner, path, (Attributes){mode, spec->owner, spec->group});
    }
    if (entry->type == INPUT_SYMLINK)
        return plan_symlink(planner, path, entry->link_target);
    Content content = {.executable = entry->executable,
                       .is_private = entry->is_private,
                       .hides_diff = entry->is_private || has_private_name(entry->path),
                       .validate = spec->validate};
    Bytes expanded;
    if (spec->template) {
        if (plan_expand_template(planner, entry->path, &expanded) < 0)
            return -1;
        content.bytes = &expanded;
    } else {
        content.controller_path = entry->path;
        content.digest = entry->digest.hex;
        content.size = entry->size;
    }
    return plan_file(planner, path, &content, attributes_of(spec));
}

/* Entries of the source, from `first` up to `end`. */
typedef struct {
    const InputEntry *first;
    const InputEntry *end;
} Entries;

/* The entry and all that lies below it. */
static Entries subtree(const InputEntry *entry, const InputEntry *end)
{
    const InputEntry *next = entry + 1;
    while (next < end && path_within(next->path, entry->path))
        next++;
    return (Entries){entry, next};
}

static const InputEntry *child_named(Entries tree, const char *name)
{
    for (const InputEntry *entry = tree.first + 1; entry < tree.end;
         entry = subtree(entry, tree.end).end) {
        if (text_equal(path_name(entry->path), name))
            return entry;
    }
    return NULL;
}

/* The .git of a submodule or a worktree is a file. A .git with no HEAD only brings hooks and such.
 */
static bool is_repository(Entries tree)
{
    if (*tree.first->relative && text_equal(path_name(tree.first->path), ".git"))
        return tree.first->type != INPUT_DIRECTORY || child_named(tree, "HEAD");
    return child_named(tree, "HEAD") && child_named(tree, "objects") && child_named(tree, "refs");
}

typedef enum {
    ROUTE_STREAM, /* unless the host has it already */
    ROUTE_ALONE,
    ROUTE_LAST, /* alone, after all others */
    ROUTE_NONE,
} Route;

typedef struct {
    Planner *planner;
    Arena *arena;
    const FileSpec *spec;
    const InputTree *source;
    uint8_t *routes; /* a Route for each entry */
    const TreeListing *listings[2];
    Map accounts; /* from "uid:gid" to the PathFact of a file that has them */
    TreeUpdate update;
    uint64_t diff_size;
} Copy;

static void set_routes(Copy *copy, Entries entries, Route route)
{
    for (const InputEntry *entry = entries.first; entry < entries.end; entry++) {
        uint8_t *own = &copy->routes[entry - copy->source->items];
        *own = (uint8_t)MAX(*own, route);
    }
}

static Entries below(const Copy *copy, const InputEntry *entry)
{
    return subtree(entry, copy->source->items + copy->source->count);
}

/* A repository is copied only to where the host has none. git knows one by its HEAD, so that goes
 * last, and a copy that was cut short is taken up again. */
static int route_repository(Copy *copy, Entries tree)
{
    Planner *planner = copy->planner;
    const char *path = destination_of(copy->arena, copy->spec, tree.first);
    const PathFact *found = fact_path(planner, path);
    const PathFact *mark = !found || found->type == PATH_DIRECTORY
                               ? fact_path(planner, path_join(copy->arena, path, "HEAD"))
                               : found;
    const InputEntry *head = child_named(tree, "HEAD");
    if (!found || !mark)
        return -1;
    if (mark->type != PATH_ABSENT || mark->link_target) {
        plan_note(planner, "the host's %s is left as it is", path_as_shown(planner, path));
        set_routes(copy, tree, ROUTE_NONE);
    } else if (head) {
        set_routes(copy, (Entries){head, head + 1}, ROUTE_LAST);
    }
    return 0;
}

static int route_repositories(Copy *copy)
{
    int result = 0;
    const InputEntry *const end = copy->source->items + copy->source->count;
    for (const InputEntry *entry = copy->source->items; entry < end;) {
        const Entries tree = below(copy, entry);
        const bool is_whole = is_repository(tree);
        result |= is_whole ? route_repository(copy, tree) : 0;
        entry = is_whole ? tree.end : entry + 1;
    }
    return result;
}

static const TreeEntry *found_at(const Copy *copy, const char *name)
{
    static const TreeEntry absent = {0};
    const TreeEntry *entry = tree_find(copy->listings[0], name);
    entry = entry ? entry : tree_find(copy->listings[1], name);
    return entry ? entry : &absent;
}

static bool list_other_names(Copy *copy)
{
    SCOPED_ARENA(scratch);
    StringList names = {0};
    for (size_t i = 1; tree_find(copy->listings[0], "") && i < copy->source->count; i++) {
        const InputEntry *entry = &copy->source->items[i];
        if (copy->routes[i] == ROUTE_STREAM && !tree_find(copy->listings[0], entry->relative))
            list_push(&scratch, &names,
                      entry->type == INPUT_DIRECTORY
                          ? arena_printf(&scratch, "%s/", entry->relative)
                          : entry->relative);
    }
    copy->listings[1] = fact_tree_names(copy->planner, &copy->update.tree, &names);
    return copy->listings[1] != NULL;
}

static TreeVersion version_of(const Copy *copy, const InputEntry *entry)
{
    if (entry->type == INPUT_DIRECTORY)
        return (TreeVersion){TREE_DIRECTORY, NULL};
    if (entry->type == INPUT_SYMLINK)
        return (TreeVersion){
            TREE_LINK, arena_strdup(copy->arena, sha256_of(bytes_of(entry->link_target)).hex)};
    return (TreeVersion){entry->executable ? TREE_EXECUTABLE : TREE_FILE, entry->digest.hex};
}

/* The listing has only numbers, so one file is asked for the names of each owner and group. Returns
 * 1, 0, or -1 as a plan function does. */
static int has_attributes(Copy *copy, const InputEntry *entry, const TreeEntry *found)
{
    const FileSpec *spec = copy->spec;
    if (entry->type == INPUT_SYMLINK)
        return 1;
    if (entry->type == INPUT_FILE && mode_apply(spec->mode, found->mode, false) != found->mode)
        return 0;
    if (!spec->owner && !spec->group)
        return 1;
    SCOPED_ARENA(scratch);
    const char *ids = arena_printf(&scratch, "%u:%u", found->uid, found->gid);
    const PathFact *fact = map_get(&copy->accounts, ids);
    if (!fact && !(fact = fact_path(copy->planner, destination_of(copy->arena, spec, entry))))
        return -1;
    if (!map_get(&copy->accounts, ids))
        map_put(copy->arena, &copy->accounts, arena_strdup(copy->arena, ids), fact);
    return is_account(spec->owner, fact->owner, fact->uid) &&
           is_account(spec->group, fact->group, fact->gid);
}

static uint32_t mode_for(const Copy *copy, const InputEntry *entry, const TreeEntry *found)
{
    const uint32_t umask = plan_context(copy->planner)->user->umask;
    const uint32_t allowed = entry->is_private ? 0700 : 0777;
    if (entry->type == INPUT_DIRECTORY)
        return (entry->is_private ? 0700 : 0777 & ~umask) | (found_at(copy, "")->mode & S_ISGID);
    const uint32_t fresh = (entry->executable ? 0777 : 0666) & allowed & ~umask;
    return mode_apply(copy->spec->mode, found->now.type ? found->mode : fresh, false);
}

/* A file that is replaced keeps its owner and group, unless the step gives others. */
static const char *owner_for(const Copy *copy, const InputEntry *entry, const TreeEntry *found)
{
    const Account *user = plan_context(copy->planner)->user;
    const char *owner = copy->spec->owner;
    const char *group = copy->spec->group;
    if (found->now.type && (found->uid != user->uid || found->gid != user->gid ||
                            (found_at(copy, "")->mode & S_ISGID))) {
        owner = owner ? owner : arena_printf(copy->arena, "%u", found->uid);
        group = group ? group : arena_printf(copy->arena, "%u", found->gid);
    }
    if (entry->type == INPUT_SYMLINK || (!owner && !group))
        return NULL;
    return group ? arena_printf(copy->arena, "%s:%s", owner ? owner : "", group) : owner;
}

/* A stream's files are made beside the root, as the step's user, and chown clears set-id bits. */
static bool can_stream(const Copy *copy, const InputEntry *entry, const TreeEntry *found)
{
    const Account *user = plan_context(copy->planner)->user;
    if (entry->type == INPUT_FILE && (mode_for(copy, entry, found) & (S_ISUID | S_ISGID)))
        return false;
    return !found->now.type ||
           (entry->type == INPUT_FILE && tree_is_file(found->now) &&
            (!user->uid || (found->uid == user->uid && found->gid == user->gid)));
}

static bool passes_on_another_group(const Copy *copy, const TreeEntry *found)
{
    const TreeEntry *root = found_at(copy, "");
    return found->now.type == TREE_DIRECTORY &&
           ((found->mode & S_ISGID) != (root->mode & S_ISGID) ||
            ((found->mode & S_ISGID) && found->gid != root->gid));
}

/* A file that envboot wrote by itself, as release 0.1.0 wrote all, has a record of its own. */
static int add_change(Copy *copy, const InputEntry *entry, const TreeEntry *found,
                      TreeVersion version)
{
    SCOPED_ARENA(scratch);
    const char *written = found->now.digest;
    if (written && !tree_same_content(found->now, found->base) &&
        !(written = fact_record(
              copy->planner, written_key(&scratch, destination_of(&scratch, copy->spec, entry)))))
        return -1;
    const bool keeps_copy = !text_equal(written, found->now.digest);
    copy->update.changes[copy->update.count++] =
        (TreeChange){.name = entry->relative,
                     .old = found->now,
                     .new = version,
                     .base = keeps_copy ? found->base : found->now,
                     .owner = owner_for(copy, entry, found),
                     .size = entry->link_target ? strlen(entry->link_target) : entry->size,
                     .mode = mode_for(copy, entry, found),
                     .keeps_copy = keeps_copy};
    copy->diff_size +=
        (entry->size > DIFF_LIMIT ? 0 : entry->size) + (found->size > DIFF_LIMIT ? 0 : found->size);
    return 0;
}

static bool is_left_by_earlier_step(const Copy *copy, const InputEntry *entry)
{
    SCOPED_ARENA(scratch);
    Expected expected;
    return plan_context(copy->planner)->follows_a_change &&
           (plan_expected(copy->planner, destination_of(&scratch, copy->spec, entry), &expected) <
                0 ||
            expected.after);
}

static int route_entry(Copy *copy, const InputEntry *entry, uint8_t *route)
{
    const TreeEntry *found = found_at(copy, entry->relative);
    const TreeVersion version = version_of(copy, entry);
    const bool is_same = tree_same_content(found->now, version);
    if (is_left_by_earlier_step(copy, entry) || passes_on_another_group(copy, found) ||
        (!is_same && !can_stream(copy, entry, found))) {
        set_routes(copy, below(copy, entry), ROUTE_ALONE);
        return 0;
    }
    if (!is_same)
        return add_change(copy, entry, found, version);
    if (found->is_unsettled || (found->was_read && tree_same_content(found->now, found->base)))
        list_push(copy->arena, &copy->update.records,
                  {entry->relative, found->base, tree_same_content(found->now, found->base)});
    copy->update.changes_nothing |= found->is_unsettled;
    const int is_right = has_attributes(copy, entry, found);
    *route = is_right ? ROUTE_NONE : ROUTE_ALONE;
    return MIN(is_right, 0);
}

static int route_entries(Copy *copy)
{
    if (!list_other_names(copy))
        return -1;
    size_t most = 0;
    list_each (entry, copy->source)
        most += !text_equal(found_at(copy, entry->relative)->now.digest, entry->digest.hex);
    copy->update.changes = arena_alloc(copy->arena, most * sizeof(TreeChange));
    copy->update.listed_at = copy->listings[0]->time;
    int result = 0;
    for (size_t i = 1; i < copy->source->count; i++) {
        if (copy->routes[i] == ROUTE_STREAM)
            result |= route_entry(copy, &copy->source->items[i], &copy->routes[i]);
    }
    return result;
}

static void describe_stream(Copy *copy)
{
    const TreeUpdate *update = &copy->update;
    const char *root = path_as_shown(copy->planner, copy->spec->path);
    size_t counts[2] = {0};
    for (size_t i = 0; i < update->count; i++) {
        const TreeChange *change = &update->changes[i];
        counts[change->old.type != TREE_ABSENT] += change->new.type != TREE_DIRECTORY;
        if (update->count <= DETAIL_COUNT_LIMIT)
            plan_change(copy->planner, "%s %s", change->old.type ? "replace" : "create",
                        path_as_shown(copy->planner,
                                      path_join(copy->arena, copy->spec->path, change->name)));
    }
    if (update->count > DETAIL_COUNT_LIMIT)
        plan_change(copy->planner, "create %zu and replace %zu files in %s", counts[0], counts[1],
                    root);
}

/* Later steps of a plan need to know what each file will be, if that can be afforded. */
static void predict_stream(Copy *copy)
{
    const TreeUpdate *update = &copy->update;
    if (update->count > DETAIL_COUNT_LIMIT)
        plan_leaves_unknown(copy->planner, copy->spec->path);
    for (size_t i = 0; update->count <= DETAIL_COUNT_LIMIT && i < update->count; i++)
        plan_leaves_unknown(copy->planner,
                            path_join(copy->arena, copy->spec->path, update->changes[i].name));
}

/* `plan` acts on nothing, so it can take a few changes one by one, which gives each its diff. */
static bool plan_stream(Copy *copy)
{
    TreeUpdate *update = &copy->update;
    const bool is_plan = plan_context(copy->planner)->is_plan;
    if (is_plan && update->count <= DETAIL_COUNT_LIMIT && copy->diff_size <= DETAIL_SIZE_LIMIT)
        return false;
    if (is_plan)
        plan_note(copy->planner, "no diff is shown, since the changes are many");
    if (update->count || update->changes_nothing) {
        update->changes_nothing &= !update->count && !plan_of(copy->planner)->actions.count &&
                                   !memchr(copy->routes + 1, ROUTE_ALONE, copy->source->count - 1);
        describe_stream(copy);
        predict_stream(copy);
        plan_tree_update(copy->planner, update);
    }
    return true;
}

/* On past a missing fact, so that the questions of all entries travel together. */
static int plan_alone(const Copy *copy, Route first, Route last)
{
    int result = 0;
    for (size_t i = 1; i < copy->source->count; i++) {
        if (copy->routes[i] >= first && copy->routes[i] <= last)
            result |= plan_entry(copy->planner, copy->spec, &copy->source->items[i]);
    }
    return result;
}

/* Until the host has answered, it is taken to, so that the listing travels with the question. */
static bool host_can_stream(Planner *planner)
{
    static const FactType tools = {&script_tree_tools, .read = fact_read_text};
    const char *answer = fact_ask(planner, &tools, NULL, (const char *const[]){NULL});
    return !answer || *answer;
}

int plan_from_controller(Planner *planner, const FileSpec *spec)
{
    Arena *arena = plan_arena(planner);
    const InputTree *source = inputs_scan(spec->source, plan_error(planner));
    if (!source)
        return plan_blame_earlier_steps(planner);
    Copy copy = {
        .planner = planner,
        .arena = arena,
        .spec = spec,
        .source = source,
        .routes = arena_alloc(arena, source->count),
        .update = {.tree = {spec->path, record_key(arena, "file", STRINGS(spec->path)), ""},
                   .source = spec->source}};
    const bool streams = source->count > 1 && !spec->template && !spec->validate &&
                         !plan_context(planner)->uses_secret && host_can_stream(planner);
    copy.listings[0] = streams ? fact_tree(planner, &copy.update.tree) : NULL;
    int result = route_repositories(&copy);
    if (copy.routes[0] == ROUTE_NONE)
        return result;
    result |= plan_entry(planner, spec, source->items);
    if (result < 0 || (streams && (!copy.listings[0] || route_entries(&copy) < 0)))
        return -1;
    const bool has_streamed = streams && plan_stream(&copy);
    result = plan_alone(&copy, has_streamed ? ROUTE_ALONE : ROUTE_STREAM, ROUTE_ALONE);
    return result | plan_alone(&copy, ROUTE_LAST, ROUTE_LAST);
}
