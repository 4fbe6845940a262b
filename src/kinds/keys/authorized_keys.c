#include "envboot/digest.h"
#include "envboot/files.h"
#include "envboot/github.h"
#include "envboot/text.h"
#include "envboot/text_edit.h"
#include "key_plans.h"
#include "scripts.h"

#include <string.h>
#include <strings.h>

typedef struct {
    StringList keys;
    const char *user;
    StringList options;
    const char *state;
} AuthorizedKeysSpec;

enum {
    /* The file is read to its end all the same, so that all facts are asked for at once. */
    MISSING_FACT = 1
};

static const Field fields[] = {
    FIELD(AuthorizedKeysSpec, keys, FIELD_INPUT, .flags = FIELD_REQUIRED | FIELD_MANY,
          .stays_text = is_key_text,
          .help = "Public keys: as text, in files, or `github:USER` for those of a GitHub user."),
    FIELD(AuthorizedKeysSpec, user, FIELD_ACCOUNT,
          .help = "Whom they may log in as, if not the step's own user. That needs sudo."),
    FIELD(AuthorizedKeysSpec, options, FIELD_TEXT, .flags = FIELD_MANY | FIELD_EMPTY_OK,
          .help = "sshd's options for each key, such as `restrict` or `from=\"10.0.0.0/8\"`. If "
                  "none are given, a key keeps those that it has; `\"\"` clears them. envboot does "
                  "not check that `from=` or `expiry-time=` still lets you in."),
    FIELD_STATE(AuthorizedKeysSpec, "`absent` removes the keys, whatever their options."),
    {0},
};

/* Puts the step's options before each line's own, and drops repeats of a key. */
static int settle_options(Arena *arena, const AuthorizedKeysSpec *spec, KeyLineList *lines,
                          Error *error)
{
    const char *common = strings_join(arena, &spec->options, ",");
    KeyLineList settled = {0};
    list_each (line, lines) {
        line->options = arena_printf(arena, "%s%s%s", common, *common && *line->options ? "," : "",
                                     line->options);
        const KeyLine *earlier = key_lines_find(&settled, &line->key);
        if (!earlier)
            list_push(arena, &settled, *line);
        if (state_is_absent(spec->state))
            continue;
        if (key_options_check(line->options, error) < 0)
            return -1;
        if (earlier && !text_equal(earlier->options, line->options)) {
            fail(error, ERROR_RECIPE, "the key %s is given twice, with different options",
                 public_key_describe(arena, &line->key));
            return with_hint(error, "Give it once, with all the options that it should have.");
        }
    }
    *lines = settled;
    return 0;
}

static void check(Check *check, const void *data)
{
    const AuthorizedKeysSpec *spec = data;
    Arena *arena = check_arena(check);
    KeyLineList lines = {0};
    list_each (value, &spec->keys) {
        const char *name = after_prefix(*value, "github:");
        if (!name)
            check_key_input(check, "keys", *value, &lines);
        else if (!is_github_name(name))
            check_error(check, "keys", "Write github:USER.", "'%s' is not a GitHub user", name);
    }
    Error error;
    if (key_options_check(strings_join(arena, &spec->options, ","), &error) < 0)
        check_error(check, "options", error.hint, "%s", error.message);
    else if (settle_options(arena, spec, &lines, &error) < 0)
        check_error(check, "keys", error.hint, "%s", error.message);

    const char *home =
        spec->user ? arena_printf(arena, SOME_HOME "%s", spec->user) : check_path(check, "~");
    list_each (line, &lines) {
        const char *path = path_join(arena, home, ".ssh/authorized_keys");
        const char *key = public_key_text(arena, &line->key);
        check_claim(check, path, arena_printf(arena, CLAIM_PART "key %s", key), spec->state);
        check_claim(check, path, arena_printf(arena, CLAIM_PART "options %s", key),
                    *line->options ? line->options : NULL);
    }
}

typedef struct {
    Planner *planner;
    Arena *arena;
    const AuthorizedKeysSpec *spec;
    bool absent;
    bool lacks_facts;
    KeyLineList wanted;
    StringList github_tags; /* "github:USER", the comment of each key that came from there */
    PairList records;       /* to write */
} KeysStep;

/* "keys" and then the base64 of each key of the user. */
static const void *find_github_keys(Arena *arena, const StringList *args, Error *error)
{
    KeyLineList keys = {0};
    if (github_user_keys(arena, args->items[0], &keys, error) < 0)
        return NULL;
    SCOPED_BUFFER(text);
    buffer_add_text(&text, "keys");
    list_each (line, &keys)
        buffer_printf(&text, " %s", base64_encode(arena, line->key.blob));
    return buffer_save(&text, arena);
}

/* A record keeps what GitHub said, so that later runs need no network. */
static int read_github_keys(KeysStep *step, const char *tag, const char *user)
{
    static const FactType github_keys = {.find = find_github_keys};
    Arena *arena = step->arena;
    const char *record = record_key(arena, "github", STRINGS(github_ssh_host(arena), user));
    const char *recorded = fact_record(step->planner, record);
    if (!recorded)
        return -1;
    StringList words = text_split(arena, recorded, " ");
    if (words.count < 2 - (size_t)step->absent || plan_context(step->planner)->update) {
        const char *listed = fact_ask(step->planner, &github_keys, NULL, STRINGS(user));
        if (!listed)
            return -1;
        words = text_split(arena, listed, " ");
        if (!text_equal(listed, recorded))
            list_push(arena, &step->records, {record, arena_strdup(arena, listed)});
    }
    if (words.count == 1 && !step->absent)
        plan_warning(step->planner, "They can add one in their GitHub settings.",
                     "the GitHub user %s has no SSH keys", user);
    for (size_t i = 1; i < words.count; i++) {
        const PublicKey key = public_key_from_base64(arena, words.items[i]);
        if (key.type)
            list_push(arena, &step->wanted, {"", key, tag});
    }
    list_push(arena, &step->github_tags, tag);
    return 0;
}

static int read_wanted(KeysStep *step)
{
    int result = 0;
    list_each (value, &step->spec->keys) {
        const char *user = after_prefix(*value, "github:");
        result |= user ? read_github_keys(step, *value, user)
                       : read_key_input(step->planner, *value, &step->wanted);
    }
    if (result < 0)
        return -1;
    return settle_options(step->arena, step->spec, &step->wanted, plan_error(step->planner));
}

static const char *describe(Arena *arena, const KeyLine *line)
{
    const char *fingerprint = public_key_fingerprint(arena, &line->key);
    return *line->comment ? arena_printf(arena, "%s (%s)", fingerprint, line->comment)
                          : fingerprint;
}

/* "yes" if a private key may be the other half of a public one, else "no". The arguments are the
 * public key's base64, "agent" if the agent's keys count, and the files. */
static const void *find_key_holder(Arena *arena, const StringList *args,
                                   __attribute__((unused)) Error *error)
{
    const PublicKey key = public_key_from_base64(arena, args->items[0]);
    const StringList files = {args->items + 2, args->count - 2, args->count - 2};
    return private_keys_may_include(&files, text_equal(args->items[1], "agent"), &key) ? "yes"
                                                                                       : "no";
}

/* "yes" if envboot logged in with this key, or if that cannot be ruled out; else "no". */
static const char *fact_is_login_key(const KeysStep *step, const PublicKey *key)
{
    static const FactType key_holder = {.find = find_key_holder};
    Arena *arena = step->arena;
    const LoginKeys *keys = plan_context(step->planner)->login_keys;
    if (strings_contain(&keys->fingerprints, public_key_fingerprint(arena, key)))
        return "yes";
    if (!keys->files.count && !keys->any_in_agent)
        return "no";
    StringList args = {0};
    strings_push_all(arena, &args,
                     STRINGS(base64_encode(arena, key->blob), keys->any_in_agent ? "agent" : ""));
    strings_extend(arena, &args, &keys->files);
    return fact_ask(step->planner, &key_holder, NULL, strings_vector(arena, &args));
}

/* Returns 0, MISSING_FACT or -1, as do the two functions that call it. */
static int protect_login(const KeysStep *step, const KeyLine *line, const char *verb)
{
    const StepContext *context = plan_context(step->planner);
    const Account *login = &context->host->login;
    if (context->user->uid != login->uid && !text_equal(context->user->home, login->home))
        return 0;
    const char *is_login_key = fact_is_login_key(step, &line->key);
    if (!text_equal(is_login_key, "yes"))
        return is_login_key ? 0 : MISSING_FACT;
    return plan_fail(step->planner, "Authorize another key, and run envboot with that one (-i).",
                     "refusing to %s the key %s: envboot logged in with it", verb,
                     describe(step->arena, line));
}

static bool takes_the_shell_away(const char *option)
{
    return strncasecmp(option, "command=", strlen("command=")) == 0 ||
           strcasecmp(option, "cert-authority") == 0;
}

static int plan_new_options(const KeysStep *step, const KeyLine *found, const char *options)
{
    Arena *arena = step->arena;
    const StringList old = key_options_split(arena, found->options);
    const StringList new = key_options_split(arena, options);
    list_each (option, &new) {
        const bool locks_out = takes_the_shell_away(*option) && !strings_contain(&old, *option);
        const int result = locks_out ? protect_login(step, found, "take the shell away from") : 0;
        if (result != 0)
            return result;
    }
    list_each (option, &old) {
        if (!strings_contain(&new, *option))
            plan_warning(step->planner, "To keep it, add it to the step's `options`.",
                         "the key %s loses its option %s", describe(arena, found), *option);
    }
    plan_change(step->planner, "set the options of %s", describe(arena, found));
    return 0;
}

/* Appends what becomes of one line of the file; `whole` includes its line ending. */
static int plan_line(const KeysStep *step, const KeyLine *found, Bytes whole, Buffer *after)
{
    const KeyLine *wanted = key_lines_find(&step->wanted, &found->key);
    const bool is_withdrawn = !wanted && strings_contain(&step->github_tags, found->comment);
    if (is_withdrawn || (wanted && step->absent)) {
        plan_change(step->planner, "remove %s", describe(step->arena, found));
        return protect_login(step, found, "remove");
    }
    if (!wanted || !(*wanted->options || step->spec->options.count) ||
        text_equal(wanted->options, found->options)) {
        buffer_add(after, whole.data, whole.size);
        return 0;
    }
    const char *rest = text_of(step->arena, whole);
    rest += strspn(rest, " \t") + strlen(found->options);
    buffer_printf(after, "%s%s%s", wanted->options, *wanted->options ? " " : "",
                  rest + strspn(rest, " \t"));
    return plan_new_options(step, found, wanted->options);
}

static int edit(const KeysStep *step, Bytes rest, Bytes *edited)
{
    Arena *arena = step->arena;
    SCOPED_BUFFER(after);
    KeyLineList present = {0};
    int result = 0;
    for (Bytes line; next_line(&rest, &line);) {
        const Bytes whole = {line.data, (size_t)(rest.data - line.data)};
        KeyLine found;
        if (!key_line_parse(arena, text_of(arena, line), &found)) {
            buffer_add(&after, whole.data, whole.size);
            continue;
        }
        list_push(arena, &present, found);
        result |= plan_line(step, &found, whole, &after);
        if (result < 0)
            return -1;
    }
    *edited = buffer_save_bytes(&after, arena);
    list_each (line, &step->wanted) {
        if (step->absent || key_lines_find(&present, &line->key))
            continue;
        plan_change(step->planner, "add %s", describe(arena, line));
        *edited = put_line(arena, *edited, key_line_text(arena, line), NULL);
    }
    return result == MISSING_FACT ? -1 : 0;
}

static int become_user(Planner *planner, const char *name)
{
    const Account *account = fact_account(planner, name);
    if (!account)
        return -1;
    if (!account->exists) {
        plan_fail(planner, "Create the user in an earlier step, or correct `user`.",
                  "the host has no user %s", name);
        return plan_blame_earlier_steps(planner);
    }
    plan_as_user(planner, account);
    return 0;
}

/* sshd passes over keys that another user could have written. */
static int plan_modes(Planner *planner, const char *path)
{
    Arena *arena = plan_arena(planner);
    const char *const paths[] = {path_parent(arena, path), path};
    /* The home may be shared on purpose, so that gets only a warning. */
    const bool is_in_home = text_equal(paths[0], plan_context(planner)->user->home);
    for (size_t i = is_in_home; i < COUNT_OF(paths); i++) {
        const PathFact *found = fact_path(planner, paths[i]);
        if (!found || (found->type != PATH_ABSENT &&
                       plan_attributes(planner, paths[i], found, (Attributes){.mode = "go-w"}) < 0))
            return -1;
    }
    return 0;
}

static int plan_keys_file(const KeysStep *step, const char *path)
{
    Planner *planner = step->planner;
    const PathFact *directory = fact_path(planner, path_parent(step->arena, path));
    const Bytes *before = editable_text(planner, path);
    Bytes after;
    if (!directory || !before || step->lacks_facts || edit(step, *before, &after) < 0 ||
        plan_ssh_edit(planner, path, *before, after) < 0)
        return -1;
    return step->absent ? 0 : plan_modes(planner, path);
}

/* The first of sshd's files that is in the user's home; the usual one if that is among them. */
static const char *file_that_sshd_reads(const SshdSettings *sshd, const char *usual,
                                        const char *home)
{
    if (strings_contain(&sshd->files, usual))
        return usual;
    list_each (path, &sshd->files) {
        if (path_within(*path, home))
            return *path;
    }
    return NULL;
}

static void warn_of_settings(const KeysStep *step, const SshdSettings *sshd, bool reads_home)
{
    const char *name = plan_context(step->planner)->user->name;
    if (!sshd->takes_keys && !step->absent)
        plan_warning(step->planner, "Set `PubkeyAuthentication yes` there, and reload sshd.",
                     "sshd takes no key for %s, as /etc/ssh/sshd_config turns that off", name);
    if (!reads_home)
        plan_warning(step->planner,
                     sshd->files.count
                         ? "Edit that file with a `line` step that has `sudo: true`."
                         : "Remove AuthorizedKeysFile from /etc/ssh/sshd_config, and reload sshd.",
                     "sshd ignores the keys in the home of %s: its AuthorizedKeysFile is %s", name,
                     sshd->files.count ? sshd->files.items[0] : "none");
}

/* The usual file is always edited, since the server that runs may not be the one of sshd_config. */
static int plan_keys_files(KeysStep *step)
{
    Planner *planner = step->planner;
    const char *home = plan_context(planner)->user->home;
    const char *usual = path_in_home(planner, ".ssh/authorized_keys");
    SshdSettings sshd;
    step->lacks_facts |= find_sshd_settings(planner, &sshd) < 0;
    const char *read = file_that_sshd_reads(&sshd, usual, home);
    int result = plan_keys_file(step, usual);
    list_each (path, &sshd.files) {
        const bool is_edited = step->absent ? path_within(*path, home) : *path == read;
        if (is_edited && !text_equal(*path, usual))
            result |= plan_keys_file(step, *path);
    }
    warn_of_settings(step, &sshd, read != NULL);
    if (read && sshd.has_strict_modes && !step->absent)
        result |= warn_of_strict_modes(planner, read);
    return result;
}

static int plan(Planner *planner, const void *data)
{
    const AuthorizedKeysSpec *spec = data;
    KeysStep step = {.planner = planner,
                     .arena = plan_arena(planner),
                     .spec = spec,
                     .absent = state_is_absent(spec->state)};
    /* The keys are read as the step's user, and the file is edited as its owner. */
    step.lacks_facts = read_wanted(&step) < 0;
    const char *reader = plan_context(planner)->user->name;
    if ((spec->user && become_user(planner, spec->user) < 0) || plan_keys_files(&step) < 0)
        return -1;
    if (step.records.count && !plan_of(planner)->changes.count)
        plan_change(planner, "record the keys that GitHub lists");
    list_each (record, &step.records)
        plan_action(planner, &script_write_record, STRINGS(record->name, record->value))->user =
            reader;
    return 0;
}

const Kind kind_authorized_keys = {
    .name = "authorized_keys",
    .purpose = PURPOSE_ACCESS,
    .summary = "Let SSH keys log in, or remove them.",
    .details =
        "It edits `~/.ssh/authorized_keys`. A key is known by its type and data, whatever its "
        "comment, and all other lines are kept. An option that a key loses gets a warning. A "
        "private key is refused, and so is an option that sshd does not know. The file and "
        "`~/.ssh` are closed to writing by others.\n\n"
        "The step refuses to remove the key that envboot logged in with, or to give it a "
        "`command=`. Authorize another key first, and log in with `-i`. The key of a certificate's "
        "authority has no such protection.\n\n"
        "Where sshd's `AuthorizedKeysFile` names another file in the home, that gets the keys too. "
        "The step warns if sshd would ignore the keys, as for a home that others may write to. It "
        "does not change the home's mode. Of sshd's `Match` blocks, it reads only `Match all` and "
        "`Match User` with plain names.\n\n"
        "The keys of `github:USER` are fetched once for each host. `--update` fetches them again, "
        "and removes those that the user has since deleted.",
    .example = "- authorized_keys: github:octocat\n"
               "- authorized_keys:\n"
               "    keys: host:/etc/ssh/ssh_host_ed25519_key.pub\n"
               "    user: backup\n"
               "    options: [restrict, 'from=\"10.0.0.0/8\"']\n",
    .fields = fields,
    .has_shorthand = true,
    .spec_size = sizeof(AuthorizedKeysSpec),
    .check = check,
    .plan = plan,
};
