#include "connection.h"
#include "mount_watch.h"
#include "scripts.h"

#include "envboot/files.h"
#include "envboot/process.h"
#include "envboot/text.h"

#include <stdlib.h>
#include <string.h>

static const char *usable_home(Arena *arena, const char *home)
{
    return path_resolve(arena, home[0] == '/' ? home : "/", "/", "/");
}

const Account *parse_account(Arena *arena, const char *text)
{
    Account *account = arena_new(arena, Account);
    char *rest = arena_copy(arena, text, strcspn(text, "\n"));
    const char *fields[6];
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        fields[i] = strsep(&rest, ":");
        if (!fields[i])
            return account;
    }
    *account = (Account){.exists = true,
                         .name = fields[0],
                         .uid = (uint32_t)strtoul(fields[2], NULL, 10),
                         .gid = (uint32_t)strtoul(fields[3], NULL, 10),
                         .home = usable_home(arena, fields[5]),
                         .umask = 022};
    return account;
}

/* `id` prints "uid=1000(dev) gid=1000(dev) ...", and no name for a number that has none. */
static bool parse_login(Arena *arena, const char *id, Account *login)
{
    const char *uid = after_prefix(id, "uid=");
    const char *gid = strstr(id, " gid=");
    if (!uid || !gid)
        return false;
    char *end;
    login->exists = true;
    login->uid = (uint32_t)strtoul(uid, &end, 10);
    login->gid = (uint32_t)strtoul(gid + strlen(" gid="), NULL, 10);
    login->name = *end == '(' ? arena_copy(arena, end + 1, strcspn(end + 1, ")"))
                              : arena_printf(arena, "%u", login->uid);
    return true;
}

static bool parse_host(Arena *arena, Bytes rest, HostFacts *facts)
{
    const char *uname = next_field(&rest);
    const char *os = next_field(&rest);
    const char *container = next_field(&rest);
    const char *id = next_field(&rest);
    const char *home = next_field(&rest);
    facts->os_like = next_field(&rest);
    facts->os_version = next_field(&rest);
    facts->codename = next_field(&rest);
    if (!facts->codename || !strchr(uname, ' ') || !parse_login(arena, id, &facts->login))
        return false;
    facts->login.home = usable_home(arena, home);
    facts->login.umask = (uint32_t)strtoul(rest.data, NULL, 8) & 0777;
    facts->is_linux = starts_with(uname, "Linux ");
    facts->os = starts_with(uname, "Darwin ") ? "macos" : *os ? os : "linux";
    const char *machine = strrchr(uname, ' ') + 1;
    facts->arch = text_equal(machine, "arm64") ? "aarch64" : machine;
    facts->in_container = text_equal(container, "yes");
    return true;
}

static CallList greeting_calls(Arena *arena, const StringList *users, ProbeSet probes)
{
    CallList calls = {0};
    list_push(arena, &calls, {.script = &script_host});
    list_each (user, users) {
        Call call = {.script = &script_account};
        list_push(arena, &call.args, *user);
        list_push(arena, &calls, call);
    }
    for (const Probe *const *probe = all_probes; *probe; probe++) {
        if (probes & probe_bit(*probe))
            list_push(arena, &calls, {.script = (*probe)->script});
    }
    return calls;
}

static void read_probe(Arena *arena, const Call *call, HostFacts *facts)
{
    for (const Probe *const *probe = all_probes; *probe; probe++) {
        if (!call->ran || call->script != (*probe)->script)
            continue;
        const ProbeResult result = (*probe)->read(arena, call->reply.out, facts);
        map_put(arena, &facts->probed, (*probe)->name, arena_clone(arena, &result));
    }
}

static int greeting_read(Arena *arena, const CallList *calls, HostFacts *facts, Map *accounts,
                         Error *error)
{
    const Call *host = &calls->items[0];
    if (!host->ran || !parse_host(arena, host->reply.out, facts)) {
        fail_unreadable_fact(error, host->ran ? &host->reply : &(Reply){.err = ""}, "itself");
        return with_category(error, ERROR_SHELL);
    }
    list_each (call, calls) {
        read_probe(arena, call, facts);
        if (!call->ran || call->script != &script_account)
            continue;
        const Account *account = parse_account(arena, call->reply.out.data);
        if (account->exists)
            map_put(arena, accounts, call->args.items[0], account);
    }
    return 0;
}

enum {
    RECONNECT_SECONDS = 120,
    MOST_LOSSES = 3,
    /* Since 9.8, sshd adds 5 seconds to an address's penalty for each refused login, and shuts it
     * out at 15. */
    SECONDS_AFTER_REFUSAL = 6,
};

static void pass_on_notice(void *context, NoticeLevel level, const char *message)
{
    const Connection *connection = context;
    if (level == NOTICE_DETAIL)
        report_detail(connection->host->scope.name, "%s", message);
    else
        report_notice(connection->host->scope.name, "%s", message);
}

static void show_upload(void *context, uint64_t sent, uint64_t size)
{
    const Connection *connection = context;
    activity_progress(connection->activity, "upload", sent, size);
}

static int connect_once(Connection *connection, CallList *greeting, bool first_try, Error *error)
{
    ConnectOptions options = connection->options->connect;
    options.forget_key &= first_try;
    options.host_argument = connection->host->argument;
    connection->login_keys.arena = &connection->arena;
    options.used_keys = &connection->login_keys;
    options.notice = pass_on_notice;
    options.notice_context = connection;
    Transport *transport = transport_open(&connection->host->target, &options, error);
    if (!transport)
        return -1;
    const ShellOptions shell_options = {connection->options->sudo_password, show_upload, connection,
                                        connection->head_start};
    connection->shell = shell_open(transport, &shell_options, &connection->arena, greeting, error);
    connection->logins++;
    return connection->shell ? 0 : -1;
}

/* A booting host refuses connections, then keys that cloud-init has not installed yet, and then
 * logins, while /run/nologin exists. */
static bool may_pass(const Error *error)
{
    return error->category == ERROR_CONNECT || error->category == ERROR_AUTH ||
           error->category == ERROR_SHELL;
}

static int connect_within(Connection *connection, CallList *greeting, double seconds, bool first,
                          Error *error)
{
    const double deadline = clock_now() + seconds;
    double pause = 0.25;
    unsigned refusals = 0;
    while (connect_once(connection, greeting, first, error) < 0) {
        const double left = deadline - clock_now();
        if (left <= 0 || !may_pass(error))
            return -1;
        report_detail(connection->host->scope.name, "not ready yet: %s", error->message);
        first = false;
        /* The first refusal is free, since the key often arrives a moment after sshd. */
        const bool would_add_up = error->category == ERROR_AUTH && ++refusals > 1;
        if (!pause_for(MIN(would_add_up ? SECONDS_AFTER_REFUSAL : pause, left)))
            return fail_interrupted(error);
        pause = pause < 4 ? pause * 2 : pause;
    }
    return 0;
}

int connection_open(Connection *connection, Error *error)
{
    Arena *arena = &connection->arena;
    const Section *section = connection->section;
    CallList calls = greeting_calls(arena, &section->sudo_users, connection->probes);
    const size_t mounts = calls.count;
    list_push(arena, &calls, {.script = &script_home_mount});
    if (!connection->options->planning)
        list_push(arena, &calls, lock_call(connection, arena));

    connection->facts.target = &connection->host->target;
    activity_set(connection->activity, "connecting");
    if (connect_within(connection, &calls, connection->options->wait, true, error) < 0 ||
        greeting_read(arena, &calls, &connection->facts, &connection->accounts, error) < 0 ||
        mount_watch_read_greeting(connection, &calls.items[mounts], error) < 0)
        return -1;
    if (connection->host->stands_in_for) {
        const Account login = connection->facts.login;
        connection->facts = *connection->host->stands_in_for;
        connection->facts.login = login;
    }
    connection->holds_lock =
        !connection->options->planning && lock_was_taken(&calls.items[calls.count - 1]);
    return 0;
}

int connection_reopen(Connection *connection, double seconds, Error *error)
{
    if (connection->shell)
        connection->earlier_exchanges += shell_exchange_count(connection->shell);
    shell_close(connection->shell);
    connection->shell = NULL;
    connection->holds_lock = false;
    CallList no_calls = {0};
    const double usual = MAX(connection->options->wait, RECONNECT_SECONDS);
    return connect_within(connection, &no_calls, seconds > 0 ? seconds : usual, false, error);
}

int connection_recover(Connection *connection, const char *meanwhile, Error *error)
{
    if (error->category != ERROR_CONNECT || !connection->shell ||
        shell_is_usable(connection->shell))
        return -1;
    if (++connection->losses > MOST_LOSSES)
        return with_context(error, "%u times in a row", connection->losses);
    Error warning;
    fail(&warning, ERROR_CONNECT, "%s; %senvboot reconnects", error->message, meanwhile);
    report_problem(
        &(Problem){.error = &warning, .is_warning = true, .host = connection->host->scope.name});
    if (connection_reopen(connection, 0, error) < 0)
        return with_context(error, "the connection was lost, and did not come back");
    return 0;
}

int connection_make_ready(Connection *connection, Error *error)
{
    if (!shell_is_usable(connection->shell) && connection_reopen(connection, 0, error) < 0)
        return -1;
    while (!connection->options->planning && !connection->holds_lock) {
        if (lock_wait(connection, error) < 0 && connection_recover(connection, "", error) < 0)
            return -1;
    }
    return 0;
}

int connection_call(const Connection *connection, Arena *arena, Call *call, Error *error)
{
    return shell_exchange(connection->shell, arena, &(CallList){call, 1, 1}, 0, error);
}

void connection_close(Connection *connection)
{
    if (connection->shell)
        report_detail(connection->host->scope.name, "exchanges after the greeting: %zu",
                      connection->earlier_exchanges + shell_exchange_count(connection->shell));
    shell_close(connection->shell);
    arena_release(&connection->arena);
}
