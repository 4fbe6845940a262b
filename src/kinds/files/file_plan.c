/* Plans for files, directories and symlinks, and for their modes and owners. */
#include "envboot/file_plan.h"
#include "envboot/digest.h"
#include "envboot/files.h"
#include "envboot/text.h"
#include "envboot/text_edit.h"
#include "file_diff.h"
#include "file_tree.h"
#include "scripts.h"

#include <fcntl.h>
#include <string.h>

enum {
    /* Text up to this size travels inside the request, so that many files share an exchange. */
    INLINE_LIMIT = 32 * 1024,
};

static const Bytes nothing = {"", 0};

bool is_account(const char *wanted, const char *name, uint32_t id)
{
    uint64_t number;
    return !wanted || text_equal(wanted, name) || (parse_unsigned(wanted, &number) && number == id);
}

/* As chmod and chown take them. */
static const char *mode_argument(Arena *arena, uint32_t mode)
{
    return arena_printf(arena, "%04o", mode);
}

static const char *owner_argument(Arena *arena, const char *owner, const char *group)
{
    return arena_printf(arena, "%s%s%s", owner ? owner : "", group ? ":" : "", group ? group : "");
}

/* An owner or group that is right already keeps its pointer, so that pointers tell a change. */
static PathFact with_attributes(const PathFact *before, Attributes attributes)
{
    PathFact after = *before;
    after.mode = mode_apply(attributes.mode, before->mode, before->type == PATH_DIRECTORY);
    if (!is_account(attributes.owner, before->owner, before->uid)) {
        after.owner = attributes.owner;
        after.uid = UINT32_MAX;
    }
    if (!is_account(attributes.group, before->group, before->gid)) {
        after.group = attributes.group;
        after.gid = UINT32_MAX;
    }
    return after;
}

/* What the step's user would make, given the mode before the umask. */
static PathFact new_path_fact(const Planner *planner, PathType type, uint32_t mode)
{
    const Account *user = plan_context(planner)->user;
    return (PathFact){.type = type,
                      .is_empty = type == PATH_DIRECTORY,
                      .mode = mode & ~user->umask,
                      .uid = user->uid,
                      .gid = user->gid,
                      .owner = user->name,
                      .group = user->name,
                      .stamp = ""};
}

/* Adds a change for each difference, and returns true if there is any. */
static bool describe_attributes(Planner *planner, const char *path, const PathFact *before,
                                const PathFact *after)
{
    const char *shown = path_as_shown(planner, path);
    if (before->mode != after->mode)
        plan_change(planner, "set the mode of %s from %04o to %04o", shown, before->mode,
                    after->mode);
    if (before->owner != after->owner)
        plan_change(planner, "set the owner of %s from %s to %s", shown, before->owner,
                    after->owner);
    if (before->group != after->group)
        plan_change(planner, "set the group of %s from %s to %s", shown, before->group,
                    after->group);
    return before->mode != after->mode || before->owner != after->owner ||
           before->group != after->group;
}

int plan_attributes(Planner *planner, const char *path, const PathFact *found,
                    Attributes attributes)
{
    Arena *arena = plan_arena(planner);
    const PathFact after = with_attributes(found, attributes);
    if (!describe_attributes(planner, path, found, &after))
        return 0;
    const char *owner = owner_argument(arena, after.owner != found->owner ? after.owner : NULL,
                                       after.group != found->group ? after.group : NULL);
    /* chown clears the set-id bits, so the mode is set again after it. */
    const bool sets_mode = after.mode != found->mode || (after.mode & 06000);
    plan_action(planner, &script_set_attributes,
                STRINGS(path, sets_mode ? mode_argument(arena, after.mode) : "", owner));
    Expected earlier = {0};
    plan_expected(planner, path, &earlier);
    plan_leaves(planner, path, &after, earlier.digest, earlier.content);
    return 0;
}

int expect_type_or_absent(Planner *planner, const char *path, const PathFact *found, PathType type)
{
    if (found->type == type || found->type == PATH_ABSENT)
        return 0;
    Arena *arena = plan_arena(planner);
    plan_waits_on_anything(planner);
    return plan_fail(planner, "envboot leaves it alone. Move it away, or choose another path.",
                     "%s is %s, not %s", path, path_fact_text(arena, found),
                     path_fact_text(arena, &(PathFact){.type = type}));
}

const char *path_in_home(Planner *planner, const char *relative)
{
    return path_join(plan_arena(planner), plan_context(planner)->user->home, relative);
}

const char *path_as_shown(Planner *planner, const char *path)
{
    const char *home = plan_context(planner)->user->home;
    const char *rest = after_prefix(path, home);
    return rest && *rest == '/' ? arena_printf(plan_arena(planner), "~%s", rest) : path;
}

void check_claim_attributes(Check *check, const char *path, Attributes attributes)
{
    /* Two symbolic modes may well agree, and two octal ones be written differently. */
    const bool is_octal = attributes.mode && attributes.mode[0] >= '0' && attributes.mode[0] <= '9';
    if (is_octal)
        check_claim(check, path, "mode",
                    mode_argument(check_arena(check), mode_apply(attributes.mode, 0, false)));
    check_claim(check, path, "owner", attributes.owner);
    check_claim(check, path, "group", attributes.group);
}

const char *written_key(Arena *arena, const char *path)
{
    return record_key(arena, "file", STRINGS(path));
}

void check_validate(Check *check, const char *command)
{
    const char *text = command ? text_trim(check_arena(check), command) : "x";
    if (strstr(text, " %s") && !strstr(text, "printf"))
        check_error(check, "validate", "Remove %s: envboot adds the path as the last argument.",
                    "'validate' takes no %%s");
    else if (!*text || strchr(";&|", text[strlen(text) - 1]))
        check_error(check, "validate", "End it with a command, such as `sshd -t -f`.",
                    "'validate' must end where the file's path can follow");
}

static bool gets_secret(const Planner *planner, const Content *content)
{
    return plan_context(planner)->uses_secret && !content->has_no_secret;
}

FileTarget file_target(Planner *planner, const char *path, const PathFact *found,
                       const Content *content, Attributes attributes)
{
    Arena *arena = plan_arena(planner);
    const bool exists = found->type == PATH_FILE;
    const bool is_private = content->is_private || gets_secret(planner, content);
    const PathFact fresh = new_path_fact(
        planner, PATH_FILE, (content->executable ? 0777 : 0666) & (is_private ? 0700 : 0777));
    FileTarget target = {.key = written_key(plan_arena(planner), path),
                         .after = with_attributes(exists ? found : &fresh, attributes)};
    target.after.link_target = found->link_target;
    target.mode = mode_argument(arena, target.after.mode);

    const char *owner = attributes.owner;
    const char *group = attributes.group;
    if (exists && !owner)
        owner = arena_printf(arena, "%u", found->uid);
    if (exists && !group)
        group = arena_printf(arena, "%u", found->gid);
    target.owner = owner_argument(arena, owner, group);
    return target;
}

typedef struct {
    Action action;
    const char *source;
    uint64_t size;
} Transfer;

static int send_file(Task *task, const void *data, Error *error)
{
    const Transfer *transfer = data;
    CLEANUP(close_fd) int fd = open(transfer->source, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(error, ERROR_STEP, "cannot read %s", transfer->source);
    const Upload upload = {.fd = fd, .size = transfer->size};
    Action action = transfer->action;
    action.upload = &upload;
    return task_run(task, &action, NULL, error);
}

/* The script, and the arguments that come before those of eb_write_file. */
static Action start_write(Planner *planner, const char *validate)
{
    if (!validate)
        return (Action){.script = &script_write_file};
    Arena *arena = plan_arena(planner);
    const StepContext *context = plan_context(planner);
    Action action = {.script = &script_write_valid_file};
    strings_push_all(arena, &action.args, STRINGS(text_trim(arena, validate), context->base));
    list_each (variable, context->env)
        list_push(arena, &action.args,
                  arena_printf(arena, "%s=%s", variable->name, variable->value));
    list_push(arena, &action.args, "--");
    return action;
}

static void add_write(Planner *planner, const char *const *args, const Content *content)
{
    Arena *arena = plan_arena(planner);
    Action write = start_write(planner, content->validate);
    strings_push_all(arena, &write.args, args);
    if (content->controller_path) {
        list_push(arena, &write.args, "stdin");
        Transfer *transfer = arena_new(arena, Transfer);
        *transfer = (Transfer){write, content->controller_path, content->size};
        plan_function(planner, send_file, transfer);
        return;
    }
    Action *action = plan_action(planner, write.script, strings_vector(arena, &write.args));
    const Bytes *bytes = content->bytes;
    if (content->host_path) {
        strings_push_all(arena, &action->args, STRINGS("file", content->host_path));
    } else if (bytes->size <= INLINE_LIMIT && is_text(*bytes)) {
        strings_push_all(arena, &action->args, STRINGS("text", text_of(arena, *bytes)));
    } else {
        Upload *upload = arena_new(arena, Upload);
        *upload = (Upload){.data = bytes->data, .size = bytes->size};
        action->upload = upload;
        list_push(arena, &action->args, "stdin");
    }
}

static const char *digest_of(Planner *planner, Bytes bytes)
{
    return arena_strdup(plan_arena(planner), sha256_of(bytes).hex);
}

/* A step may use a secret for one file of a tree, or only in its `env`. */
static void warn_of_secret(Planner *planner, const char *path, const Content *content)
{
    Arena *arena = plan_arena(planner);
    const char *text = content->bytes ? text_of(arena, *content->bytes) : "";
    if (text_equal(text, masked_part(arena, text, 0, SIZE_MAX)))
        return;
    plan_warning(planner,
                 text_equal(plan_context(planner)->step->kind->name, "file")
                     ? "Give the step `mode: go-rwx`."
                     : "Add a `file` step for that path, with only `mode: 600`, above this step.",
                 "%s gets a secret, and every user may read it", path);
}

static void plan_write(Planner *planner, const char *path, const FileTarget *target,
                       const char *old_digest, const Content *content)
{
    if (gets_secret(planner, content))
        plan_secret_record(planner, path);
    if (gets_secret(planner, content) && (target->after.mode & 0004))
        warn_of_secret(planner, path, content);
    add_write(planner,
              STRINGS(path, target->key, old_digest, content->digest, target->mode, target->owner),
              content);
    PathFact after = target->after;
    after.size = content->bytes ? content->bytes->size : content->size;
    after.stamp = "";
    plan_leaves(planner, path, &after, content->digest, content->bytes);
}

/* A small file on the controller is read now, to be sent inline or shown in a diff. */
static int load_if_small(Planner *planner, Content *content)
{
    if (!content->controller_path ||
        content->size > (plan_context(planner)->is_plan ? DIFF_LIMIT : INLINE_LIMIT))
        return 0;
    Bytes *bytes = arena_new(plan_arena(planner), Bytes);
    if (read_file(plan_arena(planner), content->controller_path, DIFF_LIMIT, bytes,
                  plan_error(planner)) < 0)
        return -1;
    content->bytes = bytes;
    content->controller_path = NULL;
    return 0;
}

static int add_diff(Planner *planner, const char *path, const PathFact *found,
                    const Content *content)
{
    if (content->host_path)
        return plan_copy_diff(planner, path, content);
    if (!plan_context(planner)->is_plan || content->hides_diff || found->size > DIFF_LIMIT ||
        content->size > DIFF_LIMIT)
        return 0;
    return plan_diff(planner, path,
                     found->type == PATH_FILE ? fact_content(planner, path) : &nothing,
                     content->bytes);
}

int plan_file(Planner *planner, const char *path, const Content *wanted, Attributes attributes)
{
    const PathFact *found = fact_path(planner, path);
    const char *digest = fact_digest(planner, path);
    if (!found || !digest || expect_type_or_absent(planner, path, found, PATH_FILE) < 0)
        return -1;
    Content content = *wanted;
    if (!content.digest)
        content.digest = digest_of(planner, *content.bytes);
    if (text_equal(digest, content.digest))
        return plan_attributes(planner, path, found, attributes);
    if (load_if_small(planner, &content) < 0 || add_diff(planner, path, found, &content) < 0)
        return -1;

    const FileTarget target = file_target(planner, path, found, &content, attributes);
    plan_change(planner, "%s %s", found->type == PATH_FILE ? "replace" : "create",
                content.title ? content.title : path_as_shown(planner, path));
    if (found->type == PATH_FILE)
        describe_attributes(planner, path, found, &target.after);
    plan_write(planner, path, &target, digest, &content);
    return 0;
}

int plan_generated_file(Planner *planner, const char *path, const char *text, const char *mode)
{
    const Bytes bytes = bytes_of(text);
    return plan_file(planner, path, &(Content){.bytes = &bytes, .hides_diff = true},
                     (Attributes){.mode = mode});
}

static int plan_replacement(Planner *planner, const char *path, Bytes before, Content content)
{
    const PathFact *found = fact_path(planner, path);
    if (!found || expect_type_or_absent(planner, path, found, PATH_FILE) < 0)
        return -1;
    if (bytes_equal(before, *content.bytes))
        return 0;
    content.digest = digest_of(planner, *content.bytes);
    const FileTarget target = file_target(planner, path, found, &content, (Attributes){0});
    plan_write(planner, path, &target, found->type == PATH_FILE ? digest_of(planner, before) : "",
               &content);
    return 0;
}

int plan_edit_to(Planner *planner, const char *path, Bytes before, const Content *after,
                 const char *change)
{
    const bool differs = !bytes_equal(before, *after->bytes);
    if (differs && change)
        plan_change(planner, "%s", change);
    if (differs && plan_context(planner)->is_plan && !after->hides_diff &&
        plan_diff(planner, path, &before, after->bytes) < 0)
        return -1;
    return plan_replacement(planner, path, before, *after);
}

int plan_edit(Planner *planner, const char *path, Bytes before, Bytes after, const char *change)
{
    return plan_edit_to(planner, path, before, &(Content){.bytes = &after}, change);
}

int plan_private_edit(Planner *planner, const char *path, Bytes before, Bytes after)
{
    return plan_replacement(planner, path, before, (Content){.bytes = &after, .is_private = true});
}

int plan_no_file(Planner *planner, const char *path)
{
    const PathFact *found = fact_path(planner, path);
    if (!found)
        return -1;
    if (!found->link_target) {
        if (found->type == PATH_ABSENT)
            return 0;
        if (expect_type_or_absent(planner, path, found, PATH_FILE) < 0 ||
            add_diff(planner, path, found, &(Content){.bytes = &nothing}) < 0)
            return -1;
    }
    plan_change(planner, "remove %s", path_as_shown(planner, path));
    plan_action(planner, &script_remove_file,
                STRINGS(path, written_key(plan_arena(planner), path)));
    plan_leaves(planner, path, &(PathFact){.type = PATH_ABSENT}, NULL, NULL);
    return 0;
}

const Bytes *editable_text(Planner *planner, const char *path)
{
    const PathFact *found = fact_path(planner, path);
    const Bytes *text = fact_content(planner, path);
    if (!found || !text || expect_type_or_absent(planner, path, found, PATH_FILE) < 0)
        return NULL;
    if (check_editable(*text, plan_error(planner)) == 0)
        return text;
    with_context(plan_error(planner), "cannot edit %s", path);
    return NULL;
}

int plan_directory(Planner *planner, const char *path, Attributes attributes)
{
    Arena *arena = plan_arena(planner);
    const PathFact *found = fact_path(planner, path);
    if (!found || expect_type_or_absent(planner, path, found, PATH_DIRECTORY) < 0)
        return -1;
    if (found->type == PATH_DIRECTORY)
        return plan_attributes(planner, path, found, attributes);
    if (found->link_target) {
        plan_fail(planner, "Make that directory first, or remove the link.",
                  "%s is a link to %s, which does not exist", path, found->link_target);
        return plan_blame_earlier_steps(planner);
    }
    const PathFact fresh = new_path_fact(planner, PATH_DIRECTORY, 0777);
    const PathFact after = with_attributes(&fresh, attributes);
    plan_change(planner, "create %s", path_as_shown(planner, path));
    plan_action(planner, &script_make_directory,
                STRINGS(path, attributes.mode ? mode_argument(arena, after.mode) : "",
                        owner_argument(arena, attributes.owner, attributes.group)));
    plan_leaves(planner, path, &after, NULL, NULL);
    return 0;
}

int plan_symlink(Planner *planner, const char *path, const char *target)
{
    const PathFact *found = fact_path(planner, path);
    if (!found)
        return -1;
    if (text_equal(found->link_target, target))
        return 0;
    const bool is_replaceable = found->link_target || found->is_empty;
    if (!is_replaceable && found->type != PATH_ABSENT && found->type != PATH_FILE) {
        fail(plan_error(planner), ERROR_STEP,
             "%s is %s, and a link would replace all that it holds", path,
             path_fact_text(plan_arena(planner), found));
        plan_waits_on_anything(planner);
        return with_hint(plan_error(planner), "Move it away first, perhaps to %s.", target);
    }
    const char *shown = path_as_shown(planner, path);
    if (found->link_target)
        plan_change(planner, "point %s to %s instead of %s", shown, target, found->link_target);
    else
        plan_change(planner,
                    found->type == PATH_ABSENT ? "link %s to %s" : "replace %s with a link to %s",
                    shown, target);
    plan_action(planner, &script_make_link, STRINGS(path, target));
    plan_leaves_unknown(planner, path);
    return 0;
}
