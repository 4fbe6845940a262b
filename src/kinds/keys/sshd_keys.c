/* Where sshd looks for a user's keys, and why it would pass over them. */
#include "envboot/files.h"
#include "envboot/text.h"
#include "key_plans.h"
#include "scripts.h"

#include <string.h>
#include <strings.h>

enum {
    MOST_LINKS = 40
};

static const char *with_tokens_expanded(Arena *arena, const char *word, const Account *user)
{
    SCOPED_BUFFER(path);
    for (const char *at = word; *at; at++) {
        const bool is_token = *at == '%' && at[1];
        at += is_token;
        if (is_token && *at == 'U')
            buffer_printf(&path, "%u", user->uid);
        else if (is_token && *at != '%')
            buffer_add_text(&path, *at == 'h' ? user->home : user->name);
        else if (*at != '"')
            buffer_add_char(&path, *at);
    }
    return path_resolve(arena, buffer_text(&path), user->home, user->home);
}

int find_sshd_settings(Planner *planner, SshdSettings *settings)
{
    static const FactType type = {&script_sshd_settings, .read = fact_read_text};
    Arena *arena = plan_arena(planner);
    const Account *user = plan_context(planner)->user;
    const char *text = fact_ask(planner, &type, NULL, STRINGS(user->name));
    const char *files = ".ssh/authorized_keys .ssh/authorized_keys2";
    *settings = (SshdSettings){.has_strict_modes = true, .takes_keys = true};
    const StringList lines = text_split(arena, text ? text : "", "\n");
    list_each (line, &lines) {
        const char *listed = after_prefix(*line, "authorizedkeysfile ");
        files = listed ? listed : files;
        settings->has_strict_modes &= strcasecmp(*line, "strictmodes no") != 0;
        settings->takes_keys &= strcasecmp(*line, "pubkeyauthentication no") != 0;
    }
    const StringList words = text_split(arena, files, " \t");
    list_each (word, &words) {
        if (strcasecmp(*word, "none") != 0)
            list_push(arena, &settings->files, with_tokens_expanded(arena, *word, user));
    }
    return text ? 0 : -1;
}

/* Debian's sshd allows a group that has no other member, as a user's own group has not. */
static bool others_may_write(const StepContext *context, const PathFact *found)
{
    const bool is_own_group = text_is_any(context->host->os, "debian", "ubuntu") &&
                              text_equal(found->group, context->user->name);
    return found->mode & (is_own_group ? 0002 : 0022);
}

static void warn_if_refused(Planner *planner, const char *path, const PathFact *found,
                            bool mode_is_mended)
{
    Arena *arena = plan_arena(planner);
    const StepContext *context = plan_context(planner);
    const char *name = context->user->name;
    const bool is_foreign = found->uid != 0 && found->uid != context->user->uid;
    if (found->type == PATH_ABSENT ||
        (!is_foreign && (mode_is_mended || !others_may_write(context, found))))
        return;
    const char *remedy =
        is_foreign
            ? arena_printf(arena, "sudo chown %s %s", name, quoted(arena, path))
            : arena_printf(arena, "%schmod go-w %s",
                           found->uid == context->user->uid ? "" : "sudo ", quoted(arena, path));
    plan_warning(planner,
                 path_within(path, context->user->home)
                     ? arena_printf(arena, "On the host, run: %s", remedy)
                     : "Keep the file in the home, in the place of the link that leads there.",
                 "sshd ignores the keys of %s, since %s %s (StrictModes)", name, path,
                 is_foreign ? arena_printf(arena, "belongs to %s", found->owner)
                            : arena_printf(arena, "has mode %o, which lets others write to it",
                                           found->mode));
}

/* sshd follows all links, and then looks at the file and each directory above, up to the home. */
int warn_of_strict_modes(Planner *planner, const char *file)
{
    Arena *arena = plan_arena(planner);
    const char *home = plan_context(planner)->user->home;
    const char *path = file;
    int result = 0;
    for (size_t links = 0, height = 0; links < MOST_LINKS;) {
        const PathFact *found = fact_path(planner, path);
        const bool is_last = text_is_any(path, home, "/");
        if (found && found->link_target && !is_last) {
            path = path_resolve(arena, found->link_target, path_parent(arena, path), SOME_HOME);
            links++;
            continue;
        }
        if (found)
            warn_if_refused(planner, path, found,
                            !is_last && (height == 0 || (height == 1 && !links)));
        result |= found ? 0 : -1;
        if (is_last)
            break;
        path = path_parent(arena, path);
        height++;
    }
    return result;
}
