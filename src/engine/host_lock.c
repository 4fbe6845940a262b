/* Waiting for the host's lock, and for the job that holds it; scripts/lock.sh is the lock itself.
 */
#include "connection.h"
#include "scripts.h"

#include "envboot/digest.h"
#include "envboot/files.h"
#include "envboot/process.h"
#include "envboot/text.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#ifdef __APPLE__
#include <sys/sysctl.h>
#endif

/* Names the set of processes that our pids belong to: this boot, and this container. If that cannot
 * be told, it is a name that never comes again. */
static const char *pid_space(Arena *arena)
{
    char space[128] = {0};
#ifdef __APPLE__
    size_t size = sizeof(space) - 1;
    const Bytes boot = bytes_of("");
    const bool known = sysctlbyname("kern.bootsessionuuid", space, &size, NULL, 0) == 0;
#else
    Bytes boot = {0};
    Error unshown;
    const bool known =
        readlink("/proc/self/ns/pid", space, sizeof(space) - 1) > 0 &&
        read_file(arena, "/proc/sys/kernel/random/boot_id", 128, &boot, &unshown) == 0;
#endif
    return known ? arena_copy(arena, sha256_of_strings(STRINGS(boot.data, space)).hex, 24)
                 : random_hex(arena, 24);
}

/* A new word for a connection of this process. One that has gone silent leaves its shell on the
 * host for hours, and only the computer that it came from can tell that nobody is behind it any
 * more. */
static const char *holder_name_new(Arena *arena)
{
    return arena_printf(arena, "%s-%d-%s", pid_space(arena), (int)getpid(), random_hex(arena, 8));
}

/* True if the word is from a process on this computer that has ended. */
static bool holder_is_gone(const char *name)
{
    SCOPED_ARENA(scratch);
    const StringList parts = text_split(&scratch, name, "-");
    uint64_t pid;
    return parts.count == 3 && text_equal(parts.items[0], pid_space(&scratch)) &&
           parse_unsigned(parts.items[1], &pid) && pid > 0 && pid <= INT32_MAX &&
           kill((pid_t)pid, 0) < 0 && errno == ESRCH;
}

/* A shell that has just been closed takes a moment to end. */
static const double SILENT_SECONDS = 1;

static const JobReader ANY_JOB = {.id = "any", .keeps_log = true};

static atomic_size_t hosts_waiting;

typedef struct {
    Connection *connection;
    double started;
    double deadline;
    bool announced;
    bool tried_eviction;
    JobReader job;
    const char *followed_pid;
    LineCutter lines;
} Wait;

Call lock_call(Connection *connection, Arena *arena)
{
    if (!connection->holder)
        connection->holder = holder_name_new(&connection->arena);
    Call call = {.script = &script_lock};
    list_push(arena, &call.args, connection->holder);
    return call;
}

bool lock_was_taken(const Call *call)
{
    return call->ran && starts_with(call->reply.out.data, "held");
}

static void show_line(void *context, char *line)
{
    const Wait *wait = context;
    const char *ignored;
    remark_take(line, &ignored);
    if (*line)
        activity_output(wait->connection->activity, line);
}

static bool show_update(void *context, const char *line)
{
    const Wait *wait = context;
    return activity_update(wait->connection->activity, line);
}

/* A job of this user that is running may be waited for as long as it takes. Its output is shown
 * unless it may hold a secret, which this run might not know. */
static int watch_job(Wait *wait, Arena *arena, Error *error)
{
    Call follow = job_follow_call(arena, &wait->job);
    if (connection_call(wait->connection, arena, &follow, error) < 0)
        return -1;
    const Bytes log = job_read(&wait->connection->arena, &wait->job, &follow);
    const Detached *job = &wait->job.process;
    if (detached_is(job, "running")) {
        wait->deadline = clock_now() + wait->connection->options->lock_wait;
        wait->connection->losses = 0;
    }
    if (text_equal(job->pid, wait->followed_pid)) {
        detached_feed(job, &wait->job.offset, log, &wait->lines);
        return 0;
    }
    wait->job.offset = 0;
    wait->followed_pid = detached_is(job, "running") ? job->pid : "";
    return 0;
}

/* A shell is abandoned if it is an earlier one of this connection, or of a run that has ended.
 */
static int evict_if_abandoned(Connection *connection, Arena *arena, const char *pid,
                              const char *holder, Error *error)
{
    if (!text_equal(holder, connection->holder) && !holder_is_gone(holder))
        return 0;
    Call evict = {.script = &script_evict};
    list_push(arena, &evict.args, pid);
    return connection_call(connection, arena, &evict, error);
}

static int wait_while_busy(Wait *wait, Arena *arena, const char *busy, Error *error)
{
    const StringList words = text_split(arena, busy, " \n");
    const char *pid = words.count > 1 ? words.items[1] : "?";
    const char *who = arena_printf(arena, "another apply holds this host's lock (process %s of %s)",
                                   pid, words.count > 2 ? words.items[2] : "?");
    const bool past_silence = clock_now() > wait->started + SILENT_SECONDS;
    if (past_silence && words.count > 3 && !wait->tried_eviction) {
        wait->tried_eviction = true;
        return evict_if_abandoned(wait->connection, arena, pid, words.items[3], error);
    }
    if (past_silence && clock_now() > wait->deadline) {
        fail(error, ERROR_LOCK, "%s", who);
        return with_hint(error,
                         "Try again when it is done, or wait longer with --lock-wait. If its "
                         "connection is dead, end it on the host with `kill %s`.",
                         pid);
    }
    if (past_silence && !wait->announced) {
        wait->announced = true;
        hosts_waiting++;
        report_notice(wait->connection->host->scope.name, "%s; waiting", who);
        activity_set(wait->connection->activity, "waiting for another apply");
    }
    if (past_silence && wait->connection->options->lock_wait > 0 &&
        watch_job(wait, arena, error) < 0)
        return -1;
    /* At random, since two that try at the same moment both give way. */
    const double pause = (past_silence ? 0.2 : 0.02) * (1 + random_fraction());
    return pause_for(pause) ? 0 : fail_interrupted(error);
}

static int try_once(Wait *wait, Error *error)
{
    SCOPED_ARENA(scratch);
    Connection *connection = wait->connection;
    Call call = lock_call(connection, &scratch);
    if (connection_call(connection, &scratch, &call, error) < 0)
        return -1;
    connection->holds_lock = lock_was_taken(&call);
    if (connection->holds_lock)
        return 0;
    if (call_check(&call, "cannot take the host's lock", error) < 0)
        return with_category(error, ERROR_LOCK);
    return wait_while_busy(wait, &scratch, call.reply.out.data, error);
}

/* A job whose run has ended is this run's to stop. That of a run which may be alive is not. */
static void cancel_joined_job(Connection *connection)
{
    SCOPED_ARENA(scratch);
    JobReader reader = ANY_JOB;
    Call follow = job_follow_call(&scratch, &reader);
    Error unshown;
    if (connection_call(connection, &scratch, &follow, &unshown) < 0)
        return;
    job_read(&scratch, &reader, &follow);
    if (!detached_is(&reader.process, "running"))
        return;
    const StringList id = text_split(&scratch, reader.process.id, ":");
    if (id.count < 2 || !holder_is_gone(id.items[1]))
        return;
    report_notice(connection->host->scope.name, "stopping the command that an earlier run left");
    CallList calls = {0};
    job_add_cancel(&scratch, &reader.process, &calls);
    if (shell_exchange(connection->shell, &scratch, &calls, 0, &unshown) < 0 || !calls.items[1].ran)
        report_notice(connection->host->scope.name, "the command may still be running");
}

int lock_wait(Connection *connection, Error *error)
{
    const double now = clock_now();
    Wait wait = {.connection = connection,
                 .started = now,
                 .deadline = now + connection->options->lock_wait,
                 .job = ANY_JOB,
                 .followed_pid = "",
                 .lines = {.on_line = show_line, .on_update = show_update, .context = &wait}};
    int result = 0;
    while (result == 0 && !connection->holds_lock)
        result = try_once(&wait, error);
    hosts_waiting -= wait.announced;
    if (result < 0 && interrupted() && !hung_up() && *wait.followed_pid)
        cancel_joined_job(connection);
    lines_finish(&wait.lines);
    return result;
}

int lock_yield(Connection *connection, Error *error)
{
    if (!connection->holds_lock || !hosts_waiting)
        return 0;
    SCOPED_ARENA(scratch);
    connection->holds_lock = false;
    return connection_call(connection, &scratch, &(Call){.script = &script_unlock}, error);
}
