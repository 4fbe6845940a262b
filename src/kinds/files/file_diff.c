/* A host's file may hold secrets that this run does not know, and so cannot mask. */
#include "file_diff.h"

#include "envboot/files.h"
#include "envboot/text.h"
#include "scripts.h"

#include <string.h>

static const char *secret_key(Planner *planner, const char *path)
{
    return record_key(plan_arena(planner), "secret", STRINGS(path));
}

void plan_secret_record(Planner *planner, const char *path)
{
    plan_action(planner, &script_write_record, STRINGS(secret_key(planner, path), "yes"));
}

bool has_private_name(const char *path)
{
    static const char *const endings[] = {"token", "secret", "credential", "password",
                                          "netrc", "pgpass", ".env",       "key"};
    SCOPED_ARENA(scratch);
    const char *name = text_lower(&scratch, path_name(path));
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (ends_with(name, endings[i]) ||
            ends_with(name, arena_printf(&scratch, "%ss", endings[i])))
            return true;
    }
    return false;
}

static Bytes with_lines_hidden(Arena *arena, Bytes text, const Map *hidden)
{
    SCOPED_BUFFER(shown);
    for (Bytes line; next_line(&text, &line);) {
        const Bytes part = map_get(hidden, text_of(arena, line)) ? bytes_of("***") : line;
        buffer_add(&shown, part.data, part.size);
        buffer_add_char(&shown, '\n');
    }
    return buffer_save_bytes(&shown, arena);
}

/* Only the lines that the step brings can be read. */
static Diff private_diff(Arena *arena, const char *path, Bytes before, Bytes after)
{
    Map old = {0};
    for (Bytes line, rest = before; next_line(&rest, &line);)
        map_put(arena, &old, text_of(arena, line), "");
    return (Diff){path, with_lines_hidden(arena, before, &old),
                  with_lines_hidden(arena, after, &old)};
}

int plan_diff(Planner *planner, const char *path, const Bytes *before, const Bytes *after)
{
    Arena *arena = plan_arena(planner);
    const PathFact *found = fact_path(planner, path);
    const char *held_secret =
        !before || before->size ? fact_record(planner, secret_key(planner, path)) : "";
    if (!found || !held_secret || !before || !after)
        return -1;
    if (*held_secret)
        plan_change(planner, "no diff is shown, since the file has held a secret");
    else if (before->size && (has_private_name(path) || !(found->mode & 0044)))
        list_push(arena, &plan_of(planner)->diffs, private_diff(arena, path, *before, *after));
    else
        list_push(arena, &plan_of(planner)->diffs, (Diff){path, *before, *after});
    return 0;
}

/* A `run` step, or a step of another user, leaves no record here of the secret that it wrote. So in
 * a recipe with secrets, no copy has a diff. */
int plan_copy_diff(Planner *planner, const char *path, const Content *content)
{
    const StepContext *context = plan_context(planner);
    const PathFact *found = fact_path(planner, path);
    const PathFact *source = fact_path(planner, content->host_path);
    const char *held_secret = fact_record(planner, secret_key(planner, content->host_path));
    if (!found || !source || !held_secret)
        return -1;
    if (*held_secret)
        plan_secret_record(planner, path);
    if (!context->is_plan || found->size > DIFF_LIMIT || source->size > DIFF_LIMIT)
        return 0;
    if (*held_secret || context->recipe->secret_names.count || !(source->mode & 0004) ||
        has_private_name(content->host_path)) {
        plan_note(planner, "no diff is shown, since the source may hold a secret");
        return 0;
    }
    return plan_diff(planner, path, fact_content(planner, path),
                     fact_content(planner, content->host_path));
}
