/* A hook stands at the top of a start-up file. It loads the profile, reads the rest of the file,
 * and loads the profile again. So the profile has the last word, whatever the file sets or sources,
 * wherever it returns, and whatever is appended to it later. */
#include "start_up.h"

#include "envboot/files.h"
#include "envboot/text.h"
#include "envboot/text_edit.h"
#include "scripts.h"

#include <string.h>

#define START_FILE ".config/envboot/start.sh"
#define SOURCE(file) "if [ -r \"$HOME/" file "\" ]; then . \"$HOME/" file "\"; fi"
#define SOURCE_FISH "test -r ~/" PROFILE_FISH_FILE "; and source ~/" PROFILE_FISH_FILE

/* It is sourced, not a function, since `declare` in the user's file would then be local. */
static const char *const start_lines[] = {
    "# envboot start-up 1. A hook at the top of a start-up file sources this. It loads the",
    "# profile, reads that file, and loads the profile again, so that the recipe's values win.",
    "# It fails where the file is to go on by itself.",
    "if [ -n \"${BASH_VERSION-}\" ]; then",
    "    envboot_file=${BASH_SOURCE[1]-}",
    "elif [ -n \"${ZSH_VERSION-}\" ]; then",
    "    envboot_file=${funcfiletrace[@]:0:1}",
    "    envboot_file=${envboot_file%:*}",
    "fi",
    "case ${envboot_reading-} in *\"<${envboot_file-}>\"*) unset envboot_file; return 1 ;; esac",
    SOURCE(PROFILE_SH_FILE),
    "case ${envboot_file-} in",
    "*.profile | *.bash_profile | *.bash_login | *.bashrc) ;;",
    "*.zshenv | *.zprofile | *.zshrc | *.zlogin) ;;",
    "*) unset envboot_file; return 1 ;;",
    "esac",
    "envboot_reading=\"${envboot_reading-}<$envboot_file>\"",
    ". \"$envboot_file\"",
    "case ${envboot_reading-} in *'><'*) envboot_reading=${envboot_reading%'<'*}; return 0 ;; esac",
    SOURCE(PROFILE_SH_FILE),
    "case $-:${ZSH_VERSION:+zsh}:${envboot_reading-} in",
    "*i*::'<'* | *i*:zsh:*'.zshrc>')",
    "    " SOURCE(INTERACTIVE_FILE),
    "esac",
    "unset envboot_reading",
};

/* The comment also takes the carriage return in a file with CRLF. */
#define HOOK                                                                                       \
    "if [ -r \"$HOME/" START_FILE "\" ] && . \"$HOME/" START_FILE                                  \
    "\"; then return; fi # start.sh reads the rest"
/* A plain sh cannot tell which file it is reading. */
#define SH_HOOK "envboot_file=$HOME/.profile; " HOOK
#define FISH_HOOK                                                                                  \
    "if not set -q envboot_reading; set -g envboot_reading; source (status filename); "            \
    "set -e envboot_reading; " SOURCE_FISH "; exit; end # this reads the rest"

static const Block hook_block = {"#", "profile", .at_top = true};
/* Release 0.1.0 had this block at the end of a file, and only loaded the profile at the top. */
static const Block older_interactive_block = {.comment = "#", .id = "interactive"};
static const char older_hook[] = SOURCE(PROFILE_SH_FILE);

typedef struct {
    const char *login_shell;
    const char *zshenv_directory;
    const char *zsh_directory;
    const char *fish_directory;
} StartUp;

static int read_start_up(Arena *arena, const Reply *reply, const StringList *args,
                         const void **values, Error *error)
{
    (void)args;
    Bytes rest = reply->out;
    StartUp *found = arena_new(arena, StartUp);
    found->login_shell = next_field(&rest);
    found->zshenv_directory = next_field(&rest);
    found->zsh_directory = next_field(&rest);
    found->fish_directory = next_field(&rest);
    values[0] = found;
    return found->fish_directory ? 0 : fail_unreadable_fact(error, reply, "its shells");
}

static int read_assignments(Arena *arena, const Reply *reply, const StringList *args,
                            const void **values, Error *error)
{
    (void)args;
    (void)error;
    Map *found = arena_new(arena, Map);
    for (Bytes bytes, rest = reply->out; next_line(&rest, &bytes);) {
        const char *line = text_of(arena, bytes);
        const char *tab = strrchr(line, '\t');
        if (tab)
            map_put(arena, found, arena_copy(arena, line, (size_t)(tab - line)),
                    arena_printf(arena, "%s ", tab + 1));
    }
    values[0] = found;
    return 0;
}

typedef struct {
    const char *path;
    const char *hook;
    bool is_needed; /* without its hook, some shell would lack the profile */
    const PathFact *found;
    const Bytes *text;
} StartFile;

typedef LIST_OF(StartFile) StartFiles;

typedef struct {
    Planner *planner;
    Arena *arena;
    const ProfileUse *use;
    const StartUp *shells;
    /* From a file's path to the variables that it sets, each between spaces. */
    const Map *assignments;
    StartFiles files;
    bool lacks_facts;
} Hooks;

static bool look_at(Hooks *hooks, StartFile *file)
{
    file->found = fact_path(hooks->planner, file->path);
    file->text = fact_content(hooks->planner, file->path);
    hooks->lacks_facts |= !file->found || !file->text;
    return file->found && file->text;
}

static bool has_file(Hooks *hooks, const char *directory, const char *name)
{
    StartFile file = {.path = path_join(hooks->arena, directory, name)};
    return look_at(hooks, &file) && file.found->type == PATH_FILE;
}

/* A file that two names lead to is listed once. */
static void add_file(Hooks *hooks, const char *directory, const char *name, const char *hook,
                     bool is_needed)
{
    StartFile file = {path_join(hooks->arena, directory, name), hook, .is_needed = is_needed};
    if (!look_at(hooks, &file))
        return;
    list_each (other, &hooks->files) {
        const bool is_linked = file.found->type == PATH_FILE &&
                               (file.found->link_target || other->found->link_target) &&
                               text_equal(file.found->stamp, other->found->stamp) &&
                               bytes_equal(*file.text, *other->text);
        if (is_linked || text_equal(file.path, other->path)) {
            other->is_needed |= is_needed;
            return;
        }
    }
    list_push(hooks->arena, &hooks->files, file);
}

/* A login bash reads only the first of its three files that exists, and sh only .profile. */
static void add_bash_files(Hooks *hooks, const char *home)
{
    const bool logs_in_with_sh =
        text_is_any(path_name(hooks->shells->login_shell), "sh", "dash", "ash", "ksh");
    add_file(hooks, home, ".bashrc", HOOK, true);
    const bool has_login = has_file(hooks, home, ".bash_login");
    const char *own = has_file(hooks, home, ".bash_profile") ? ".bash_profile"
                      : has_login                            ? ".bash_login"
                                                             : NULL;
    if (!own || logs_in_with_sh)
        add_file(hooks, home, ".profile", SH_HOOK, true);
    if (own)
        add_file(hooks, home, own, HOOK, true);
}

/* A site may give all its users one directory, which they cannot write to. */
static bool is_users_own(Hooks *hooks, const char *directory)
{
    const Account *user = plan_context(hooks->planner)->user;
    if (path_within(directory, user->home))
        return true;
    const PathFact *found = fact_path(hooks->planner, directory);
    hooks->lacks_facts |= !found;
    if (!found || found->type == PATH_ABSENT || found->uid == user->uid)
        return found != NULL;
    plan_warning(hooks->planner,
                 "Have a start-up file there source ~/" PROFILE_SH_FILE
                 ", or for fish ~/" PROFILE_FISH_FILE ".",
                 "a shell reads its start-up files from %s, which belongs to %s, so envboot cannot "
                 "make them load the profile",
                 directory, found->owner);
    return false;
}

/* zsh gets its files whether it is installed or not, since a later step may bring it. */
static void add_zsh_files(Hooks *hooks, const char *home)
{
    const char *directory = hooks->shells->zsh_directory;
    add_file(hooks, home, ".zshenv", HOOK, true);
    if (is_users_own(hooks, hooks->shells->zshenv_directory))
        add_file(hooks, hooks->shells->zshenv_directory, ".zshenv", HOOK, true);
    if (!is_users_own(hooks, directory))
        return;
    add_file(hooks, directory, ".zshenv", HOOK, true);
    add_file(hooks, directory, ".zprofile", HOOK, false);
    add_file(hooks, directory, ".zshrc", HOOK, hooks->use->has_interactive_code);
    add_file(hooks, directory, ".zlogin", HOOK, false);
}

static void add_fish_files(Hooks *hooks, const char *home)
{
    const char *usual = path_join(hooks->arena, home, ".config/fish");
    const char *directory = hooks->shells->fish_directory;
    add_file(hooks, usual, "config.fish", FISH_HOOK, false);
    if (text_equal(directory, usual) || !is_users_own(hooks, directory))
        return;
    add_file(hooks, directory, "config.fish", FISH_HOOK, false);
    /* Under another name, in case both directories are one. */
    add_file(hooks, directory, "conf.d/envboot-hook.fish", SOURCE_FISH, true);
}

static void ask_for_assignments(Hooks *hooks, const char *home)
{
    static const FactType type = {&script_assignments, .is_slow = true, .read = read_assignments};
    hooks->assignments =
        fact_ask(hooks->planner, &type, NULL,
                 STRINGS(home, hooks->shells->zsh_directory, hooks->shells->fish_directory));
    hooks->lacks_facts |= !hooks->assignments;
}

static bool sets(const Hooks *hooks, const StartFile *file, const char *name)
{
    const char *names = map_get(hooks->assignments, file->path);
    return names && strstr(names, arena_printf(hooks->arena, " %s ", name));
}

static const char *overridden_variable(const Hooks *hooks, const StartFile *file)
{
    list_each (name, &hooks->use->variables) {
        if (sets(hooks, file, *name))
            return *name;
    }
    return NULL;
}

static bool has_block(const Hooks *hooks, const StartFile *file, const Block *block)
{
    BlockPlace place;
    return find_block(hooks->arena, *file->text, block, &place);
}

/* True if the file has the hook, and nothing above that could run. */
static bool find_hook_at_top(const Hooks *hooks, Bytes text, BlockPlace *place)
{
    if (!find_block(hooks->arena, text, &hook_block, place))
        return false;
    Bytes above = {text.data + bom_size(text), place->start - bom_size(text)};
    for (Bytes line; next_line(&above, &line);) {
        if (!strchr("#", *text_trim(hooks->arena, text_of(hooks->arena, line))))
            return false;
    }
    return true;
}

/* The release's hooks do as well as today's, as long as no file overrides the profile. */
static bool older_hooks_suffice(const Hooks *hooks, const StartFiles *files)
{
    list_each (file, files) {
        BlockPlace place;
        const bool loads_profile =
            ends_with(file->path, "/.zshrc") ||
            (find_hook_at_top(hooks, *file->text, &place) &&
             text_equal(text_trim(hooks->arena, text_of(hooks->arena, place.content)), older_hook));
        const bool loads_the_rest = !hooks->use->has_interactive_code ||
                                    ends_with(file->path, "/.zshenv") ||
                                    has_block(hooks, file, &older_interactive_block);
        if (overridden_variable(hooks, file) ||
            (file->is_needed && !(loads_profile && loads_the_rest)))
            return false;
    }
    return !hooks->use->changes;
}

/* Installers add to PATH in start-up files, also in a later step. That is a reason for a hook only
 * while the profile is being written, so that it never makes a second apply change something. */
static bool pushes_path_back(const Hooks *hooks, const StartFile *file)
{
    return hooks->use->changes && strings_contain(&hooks->use->variables, "PATH") &&
           sets(hooks, file, "+PATH");
}

/* A `file` step would take the hook out again on every run. */
static bool may_edit(Hooks *hooks, const StartFile *file)
{
    bool is_written = false;
    hooks->lacks_facts |= find_file_step(hooks->planner, file->path, &is_written) < 0;
    if (!is_written && (file->found->type != PATH_FILE ||
                        file->found->uid == plan_context(hooks->planner)->user->uid))
        return true;
    const char *name = overridden_variable(hooks, file);
    if (name)
        plan_warning(hooks->planner, "Take that setting out of the file.",
                     "%s overrides the profile's %s, and envboot cannot edit that file, since %s",
                     path_as_shown(hooks->planner, file->path), name,
                     is_written ? "a `file` step writes it" : "it is another user's");
    return false;
}

static bool wants_hook(Hooks *hooks, const StartFile *file)
{
    return file->is_needed || has_block(hooks, file, &hook_block) ||
           has_block(hooks, file, &older_interactive_block) ||
           ((overridden_variable(hooks, file) || pushes_path_back(hooks, file)) &&
            may_edit(hooks, file));
}

static int plan_hook(const Hooks *hooks, const StartFile *file)
{
    Error *error = plan_error(hooks->planner);
    const Bytes *before = editable_text(hooks->planner, file->path);
    if (!before)
        return -1;
    Block hook = hook_block;
    hook.content = file->hook;
    BlockPlace place;
    Bytes after;
    if (put_block(hooks->arena, *before, &older_interactive_block, &after, error) < 0 ||
        (!find_hook_at_top(hooks, after, &place) &&
         put_block(hooks->arena, after, &hook_block, &after, error) < 0) ||
        put_block(hooks->arena, after, &hook, &after, error) < 0)
        return with_context(error, "cannot edit %s", file->path);
    return plan_edit_to(hooks->planner, file->path, *before,
                        &(Content){.bytes = &after, .has_no_secret = true},
                        arena_printf(hooks->arena, "edit %s to load the profile",
                                     path_as_shown(hooks->planner, file->path)));
}

static int plan_start_file(Planner *planner, const char *path, Bytes before)
{
    SCOPED_BUFFER(lines);
    for (size_t i = 0; i < COUNT_OF(start_lines); i++)
        buffer_printf(&lines, "%s\n", start_lines[i]);
    const Bytes text = buffer_save_bytes(&lines, plan_arena(planner));
    const bool is_only_change = before.size || !plan_of(planner)->changes.count;
    if (is_only_change && !bytes_equal(before, text))
        plan_change(planner, "write ~/" START_FILE);
    return plan_edit_to(planner, path, before,
                        &(Content){.bytes = &text, .hides_diff = true, .has_no_secret = true},
                        NULL);
}

int plan_hooks(Planner *planner, const ProfileUse *use)
{
    static const FactType start_up = {&script_start_up, .read = read_start_up};
    Arena *arena = plan_arena(planner);
    const char *home = plan_context(planner)->user->home;
    const StartUp *found = fact_ask(planner, &start_up, NULL, STRINGS(home));
    /* Until the host has answered, the usual files are asked for. */
    const StartUp usual = {"", home, home, .fish_directory = path_in_home(planner, ".config/fish")};
    Hooks hooks = {planner, arena, use, found ? found : &usual, .lacks_facts = !found};
    /* Only a variable can be overridden. */
    if (use->variables.count)
        ask_for_assignments(&hooks, home);
    add_bash_files(&hooks, home);
    add_zsh_files(&hooks, home);
    add_fish_files(&hooks, home);
    const char *start_path = path_in_home(planner, START_FILE);
    const Bytes *start = editable_text(planner, start_path);
    if (hooks.lacks_facts || !start)
        return -1;
    StartFiles chosen = {0};
    list_each (file, &hooks.files) {
        if (wants_hook(&hooks, file))
            list_push(arena, &chosen, *file);
    }
    if (hooks.lacks_facts || (!start->size && older_hooks_suffice(&hooks, &chosen)))
        return hooks.lacks_facts ? -1 : 0;
    Plan *plan = plan_of(planner);
    int result = plan_start_file(planner, start_path, *start);
    const size_t changes = plan->changes.count;
    list_each (file, &chosen)
        result |= plan_hook(&hooks, file);
    /* A hook takes nothing out of a file, so nobody looks for the backup. */
    plan->has_minor_notes |= plan->changes.count > changes;
    return result;
}
