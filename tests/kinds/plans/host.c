/* The host of a case. It stands in for the shell, and prints what the real scripts would, so that
 * the program's own parsers read every fact. */
#include "plans.h"

#include "envboot/digest.h"
#include "envboot/files.h"
#include "envboot/shell.h"
#include "envboot/transport.h"

#include <stdlib.h>
#include <string.h>

STAND_IN(transport_open);
STAND_IN(shell_open);
STAND_IN(shell_exchange);
STAND_IN(shell_exchange_count);
STAND_IN(shell_can_become);
STAND_IN(shell_is_usable);
STAND_IN(shell_close);

typedef struct {
    const char *name;
    const char *uid; /* and the number of the group of the same name */
    const char *home;
} User;

static const User users[] = {
    {"root", "0", "/root"}, {"dev", "1000", "/home/dev"}, {"pat", "1001", "/home/pat"}, {0}};

static size_t exchanges;

static const Node *host(void)
{
    return map_at(current_case, "host");
}

/* By name or number; the last of `users` if there is none. */
static const User *user_named(const char *name)
{
    const User *user = users;
    while (user->name && !text_equal(name, user->name) && !text_equal(name, user->uid))
        user++;
    return user;
}

static const User *login(void)
{
    return user_named(text_at(host(), "login", "dev"));
}

static void add_field(Buffer *out, const char *text)
{
    buffer_add(out, text, strlen(text) + 1);
}

typedef struct {
    const char *type; /* as the script `paths` names it */
    const char *link;
    const char *content;
    const Node *details;
    size_t time; /* its place in the case, so that two files differ */
} File;

static const char *absolute(const char *path, const char *base)
{
    return path_resolve(&test_arena, path, base, login()->home);
}

static File file_of(const char *path, const NodeEntry *entry, size_t place);

/* The directories above a file exist, and so do the homes. */
static File look_at(const char *path)
{
    File file = {"absent", "", "", NULL, 0};
    bool holds_something = false;
    for (const User *user = users; user->name; user++)
        holds_something |= path_within(user->home, path);
    const Node *files = map_at(host(), "files");
    for (size_t i = 0; i < files->entries.count; i++) {
        const char *listed = absolute(files->entries.items[i].key->text, "/");
        if (text_equal(listed, path))
            file = file_of(path, &files->entries.items[i], i + 1);
        else
            holds_something |= path_within(listed, path);
    }
    if (holds_something)
        file.type = "directory";
    return file;
}

static File file_of(const char *path, const NodeEntry *entry, size_t place)
{
    const Node *value = entry->value;
    const char *link = text_at(value, "link", NULL);
    if (link) {
        File target = look_at(absolute(link, path_parent(&test_arena, path)));
        target.link = link;
        return target;
    }
    return (File){text_at(value, "type", ends_with(entry->key->text, "/") ? "empty" : "file"), "",
                  value->type == NODE_SCALAR ? value->text : text_at(value, "content", ""), value,
                  place};
}

static bool is_file(const File *file)
{
    return text_equal(file->type, "file");
}

static bool is_denied(const File *file)
{
    return text_equal(text_at(file->details, "denied", ""), "true");
}

static const char *why_missing(const char *path)
{
    while (!text_equal(path, "/")) {
        path = path_parent(&test_arena, path);
        const File above = look_at(path);
        if (is_file(&above) || is_denied(&above))
            return arena_printf(&test_arena, "%s %s", is_file(&above) ? "blocked" : "denied", path);
    }
    return "absent";
}

static void add_stat_line(Buffer *out, const char *path, const File *file)
{
    const User *usual = users;
    for (const User *user = users; user->name; user++)
        usual = path_within(path, user->home) ? user : usual;
    const User *owner = user_named(text_at(file->details, "owner", usual->name));
    buffer_printf(out, "%s/%s/%s/%s/%s/%zu:%s\n",
                  text_at(file->details, "mode", is_file(file) ? "644" : "755"), owner->uid,
                  owner->uid, owner->name, owner->name, strlen(file->content),
                  text_at(file->details, "time", arena_printf(&test_arena, "%zu", file->time)));
}

static void print_paths(const StringList *args, Buffer *out)
{
    SCOPED_BUFFER(lines);
    list_each (path, args) {
        const File file = look_at(*path);
        const bool exists = !text_equal(file.type, "absent");
        add_field(out, file.link);
        add_field(out, exists ? file.type : why_missing(*path));
        if (exists)
            add_stat_line(&lines, *path, &file);
    }
    buffer_add_text(out, buffer_text(&lines));
}

static void print_digests(const StringList *args, Buffer *out)
{
    SCOPED_BUFFER(lines);
    list_each (path, args) {
        const File file = look_at(*path);
        add_field(out, !is_file(&file) ? "none" : is_denied(&file) ? "denied" : "listed");
        if (is_file(&file) && !is_denied(&file))
            buffer_printf(&lines, "%s  %s\n", sha256_of(bytes_of(file.content)).hex, *path);
    }
    buffer_add_text(out, buffer_text(&lines));
}

/* Every file counts as touched, so each has a line in `values`. */
static void add_tree_line(const char *root, const char *name, Map *listed, Buffer *out,
                          Buffer *values)
{
    const size_t index = listed->count;
    if (map_get(listed, name))
        return;
    const File file = look_at(*name ? path_join(&test_arena, root, name) : root);
    const char *base = text_at(file.details, "synced", NULL);
    if (text_equal(file.type, "absent") && !*file.link)
        return;
    map_add(&test_arena, listed, name);
    const char *mode = *file.link ? "a1ff"
                       : is_file(&file)
                           ? (text_at(file.details, "mode", "6")[0] == '7' ? "81ed" : "81a4")
                           : "41ed";
    buffer_printf(out, "%s%s//%s,%s,%s,%zu,1/%s\n", base ? "f" : "-",
                  base ? sha256_of(bytes_of(base)).hex : "", mode, login()->uid, login()->uid,
                  strlen(file.content), name);
    if (*file.link || is_file(&file))
        buffer_printf(values, "=%zu %s\n", index,
                      sha256_of(bytes_of(*file.link ? file.link : file.content)).hex);
    if (strchr(name, '/'))
        add_tree_line(root, path_parent(&test_arena, name), listed, out, values);
}

/* The manifest has the files that say what they were when `synced`. */
static void print_tree(const StringList *args, Buffer *out)
{
    const char *root = args->items[0];
    StringList names = {0};
    list_each (entry, &map_at(host(), "files")->entries) {
        if (text_at(entry->value, "synced", NULL))
            list_push(&test_arena, &names, absolute(entry->key->text, "/") + strlen(root) + 1);
    }
    buffer_printf(out, "1 %d\n", names.count > 0);
    if (args->count > 3) {
        names = text_split(&test_arena, args->items[3], "\n");
        list_each (name, &names)
            *name = path_resolve(&test_arena, *name + strlen("-///"), "/", "/") + 1;
    }
    Map listed = {0};
    SCOPED_BUFFER(values);
    add_tree_line(root, "", &listed, out, &values);
    list_each (name, &names)
        add_tree_line(root, *name, &listed, out, &values);
    buffer_printf(out, "\n%s", buffer_text(&values));
}

static void print_contents(const StringList *args, Buffer *out)
{
    SCOPED_BUFFER(listing);
    list_each (path, args) {
        const File file = look_at(*path);
        add_field(out, is_file(&file) ? "listed" : "none");
        if (is_file(&file))
            buffer_printf(&listing, "==> %s <==\n%s\n", *path, file.content);
    }
    if (listing.size)
        buffer_printf(out, "%s==> /dev/null <==\n.\n", listing.data);
}

static void print_content(const StringList *args, Buffer *out)
{
    buffer_add_text(out, look_at(args->items[0]).content);
}

/* A record's name is a word, a dash and a digest. A case gives only the word. */
static void print_records(const StringList *args, Buffer *out)
{
    list_each (key, args) {
        const char *word = arena_copy(&test_arena, *key, strcspn(*key, "-"));
        add_field(out, text_at(map_at(host(), "records"), word, ""));
    }
}

static void print_programs(const StringList *args, Buffer *out)
{
    const StringList programs = texts_at(host(), "programs");
    list_each (name, args)
        add_field(out, strings_contain(&programs, *name) ? path_join(&test_arena, "/usr/bin", *name)
                                                         : "");
}

static void print_packages(const StringList *args, Buffer *out)
{
    (void)args;
    buffer_printf(out, "%s\n", text_at(host(), "manager", "apt"));
    list_each (package, &map_at(host(), "packages")->entries)
        buffer_printf(out, "ii \t%s\tall\t%s\t\n", package->key->text, package->value->text);
}

static void print_account(const StringList *args, Buffer *out)
{
    const User *user = user_named(args->items[0]);
    if (user->name)
        buffer_printf(out, "%s:x:%s:%s::%s:/bin/bash\n", user->name, user->uid, user->uid,
                      user->home);
}

static void print_host(const StringList *args, Buffer *out)
{
    (void)args;
    const User *user = login();
    add_field(out, text_at(host(), "uname", "Linux x86_64"));
    add_field(out, text_at(host(), "os", "debian"));
    add_field(out, text_equal(text_at(host(), "container", ""), "true") ? "yes" : "no");
    add_field(out, arena_printf(&test_arena, "uid=%s(%s) gid=%s(%s)", user->uid, user->name,
                                user->uid, user->name));
    add_field(out, user->home);
    add_field(out, text_at(host(), "os_like", ""));
    add_field(out, text_at(host(), "os_version", "12"));
    add_field(out, text_at(host(), "codename", "bookworm"));
    buffer_add_text(out, "0022\n");
}

static void print_gpus(const StringList *args, Buffer *out)
{
    (void)args;
    const char *count = text_at(host(), "gpus", "0");
    add_field(out, "all");
    for (long i = 0; i < strtol(count, NULL, 10); i++)
        buffer_printf(out, "%ld, GPU-%ld, 40960, 550.54.15, NVIDIA A100\n", i, i);
    add_field(out, text_equal(count, "0") ? "status 127\n" : "status 0\n");
    add_field(out, count);
}

/* No shell has moved its files, and none of those sets a variable. */
static void print_start_up(const StringList *args, Buffer *out)
{
    add_field(out, "/bin/bash");
    add_field(out, args->items[0]);
    add_field(out, args->items[0]);
    add_field(out, path_join(&test_arena, args->items[0], ".config/fish"));
}

static void print_nothing(const StringList *args, Buffer *out)
{
    (void)args;
    (void)out;
}

static void print_yes(const StringList *args, Buffer *out)
{
    (void)args;
    buffer_printf(out, "yes");
}

static const struct {
    const char *script;
    void (*print)(const StringList *args, Buffer *out);
} known_scripts[] = {
    {"host", print_host},
    {"home_mount", print_nothing},
    {"account", print_account},
    {"gpus", print_gpus},
    {"paths", print_paths},
    {"digests", print_digests},
    {"tree_list", print_tree},
    {"contents", print_contents},
    {"content", print_content},
    {"records", print_records},
    {"programs", print_programs},
    {"packages", print_packages},
    {"start_up", print_start_up},
    {"assignments", print_nothing},
    {"project_damage", print_nothing},
    {"sshd_settings", print_nothing},
    {"cuda", print_nothing},
    {"tree_tools", print_yes},
};

static Reply reply_to(const Call *call, Arena *arena)
{
    const Node *replies = map_at(host(), "replies");
    const char *name = call->script->name;
    for (size_t i = 0; i < COUNT_OF(known_scripts) && !node_get(replies, name); i++) {
        if (!text_equal(name, known_scripts[i].script))
            continue;
        SCOPED_BUFFER(out);
        known_scripts[i].print(&call->args, &out);
        return (Reply){0, buffer_save_bytes(&out, arena), ""};
    }
    const Answer answer =
        find_answer(replies, call_text(call->user, name, &call->args), "host.replies");
    return answer.status ? (Reply){answer.status, bytes_of(""), answer.text.data}
                         : (Reply){0, answer.text, ""};
}

static void answer_all(CallList *calls, Arena *arena)
{
    list_each (call, calls) {
        call->reply = reply_to(call, arena);
        call->ran = true;
    }
}

Transport *fake_transport_open(const Target *target, const ConnectOptions *options, Error *error)
{
    (void)target;
    (void)error;
    options->used_keys->fingerprints = texts_at(host(), "login_key");
    return arena_alloc(&test_arena, 1);
}

Shell *fake_shell_open(Transport *transport, const ShellOptions *options, Arena *arena,
                       CallList *greeting, Error *error)
{
    (void)options;
    (void)error;
    exchanges = 0;
    answer_all(greeting, arena);
    return (Shell *)transport;
}

int fake_shell_exchange(Shell *shell, Arena *arena, CallList *calls, double deadline, Error *error)
{
    (void)shell;
    (void)deadline;
    (void)error;
    add_event(json_pack("{ss si}", "event", "exchange", "count", (int)++exchanges));
    answer_all(calls, arena);
    return 0;
}

size_t fake_shell_exchange_count(const Shell *shell)
{
    (void)shell;
    return exchanges;
}

bool fake_shell_can_become(const Shell *shell, const char *user)
{
    (void)shell;
    (void)user;
    return true;
}

bool fake_shell_is_usable(const Shell *shell)
{
    return shell != NULL;
}

void fake_shell_close(Shell *shell)
{
    (void)shell;
}
