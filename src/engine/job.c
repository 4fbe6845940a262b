/* A long action is a job: a detached process that holds the host's lock. This starts one, streams
 * its output, and sees it to its end: across lost connections, or by cancelling it. */
#include "actions.h"

#include "scripts.h"

#include "envboot/digest.h"
#include "envboot/process.h"

enum {
    LAST_LOOKS = 4
};

typedef struct {
    Task *task;
    Call work;
    bool is_last;
    bool start_sent;
    bool start_seen;
    JobReader reader;
    LineCutter lines;
} Job;

static void print_output(void *task, char *line)
{
    task_take_line(task, line, true);
}

static bool show_update(void *context, const char *line)
{
    const Task *task = context;
    return activity_update(task->connection->activity, line);
}

/* A word that tells a later run whose the job is: [private-]RANDOM:HOLDER:USER. */
static const char *new_id(Arena *arena, bool is_private, const char *holder, const char *user)
{
    /* Root can end the job of a user whose name would not be one word. */
    const char *word = !user ? "" : made_of_alnum_or(user, "._-") ? user : "root";
    return arena_printf(arena, "%s%s:%s:%s", is_private ? "private-" : "", random_hex(arena, 16),
                        holder ? holder : "unknown", word);
}

/* A call whose first arguments are the job's ID and KEEP. */
static Call job_call(Arena *arena, const Script *script, const JobReader *reader)
{
    Call call = {.script = script, .gates = true};
    strings_push_all(arena, &call.args, STRINGS(reader->id, reader->keeps_log ? "keep" : "drop"));
    return call;
}

Call job_follow_call(Arena *arena, const JobReader *reader)
{
    return detached_follow_call(arena, job_call(arena, &script_job_follow, reader), reader->offset,
                                detached_patience(&reader->process, reader->offset));
}

Bytes job_read(Arena *arena, JobReader *reader, const Call *follow)
{
    Bytes log = follow->ran ? follow->reply.out : bytes_of("");
    Error unshown;
    if (detached_read(arena, &log, &reader->process, &unshown) < 0) {
        reader->process = (Detached){.state = "none"};
        return bytes_of("");
    }
    return log;
}

void job_add_cancel(Arena *arena, const Detached *job, CallList *calls)
{
    list_push(arena, calls, {.script = &script_job_stop, .outlasts_interrupt = true});
    detached_add_cancel(arena, job, USUAL_GRACE_SECONDS, calls);
}

/* The host enforces the timeout too, in case the link stalls or envboot is gone. It comes a moment
 * later, so that one of the two acts. */
static void add_timer(Arena *arena, const Job *job, StringList *args)
{
    if (job->task->deadline == 0) {
        strings_push_all(arena, args, STRINGS("", ""));
        return;
    }
    const double seconds = MAX(job->task->deadline - clock_now(), 0) + 1;
    Call timer = {.script = &script_job_timer};
    strings_push_all(arena, &timer.args,
                     STRINGS(job->reader.id, arena_printf(arena, "%.0f", seconds),
                             job->work.user ? job->work.user : ""));
    strings_push_all(arena, args,
                     STRINGS(request_program(arena, &timer, true),
                             request_program(arena, &(Call){.script = &script_cancel}, true)));
}

static void add_start(Arena *arena, const Job *job, CallList *calls)
{
    Call start = {.script = &script_job_start};
    add_timer(arena, job, &start.args);
    Call supervisor = job_call(arena, &script_job_supervise, &job->reader);
    list_push(arena, &supervisor.args, job->work.user ? job->work.user : "");
    detached_add_start(arena, job->task->connection->shell, start, supervisor, &job->work, calls);
}

static int check_start(Job *job, const CallList *calls, size_t follow, Error *error)
{
    const Call *start = &calls->items[follow - 1];
    if (calls->items[0].refusal)
        return fail_as(error, calls->items[0].refusal);
    if (call_check(start, "cannot start the command", error) < 0)
        return -1;
    if (job->reader.keeps_log)
        job->task->log = text_trim(job->task->arena, start->reply.out.data);
    return 0;
}

static int look(Job *job, Error *error)
{
    SCOPED_ARENA(scratch);
    CallList calls = {0};
    if (!job->start_sent)
        add_start(&scratch, job, &calls);
    job->start_sent = true;
    const size_t follow = calls.count;
    list_push(&scratch, &calls, job_follow_call(&scratch, &job->reader));
    if (task_exchange(job->task, &scratch, &calls, job->is_last, error) < 0 ||
        (follow && check_start(job, &calls, follow, error) < 0))
        return -1;
    const Bytes log = job_read(job->task->arena, &job->reader, &calls.items[follow]);
    job->start_seen |= follow || !detached_is(&job->reader.process, "none");
    if (job->start_seen)
        job->task->connection->losses = 0;
    detached_feed(&job->reader.process, &job->reader.offset, log, &job->lines);
    return 0;
}

static void warn_still_running(const Job *job)
{
    task_warning(job->task, "The next apply waits for it.", "the command may still be running");
}

static int look_or_reconnect(Job *job, Error *error)
{
    while (look(job, error) < 0) {
        if (connection_recover(job->task->connection, "the command goes on, and ", error) == 0)
            continue;
        if (shell_is_usable(job->task->connection->shell))
            return -1;
        if (error->category == ERROR_INTERRUPTED)
            warn_still_running(job);
        return with_hint(error, "The command may still be running. The next apply waits for it.");
    }
    return 0;
}

/* The connection was lost along with the request to start. Once the lock is ours again, the old
 * shell has either acted on that or never will. */
static int settle_start(Job *job, Error *error)
{
    Connection *connection = job->task->connection;
    if (connection_make_ready(connection, error) < 0 || look_or_reconnect(job, error) < 0)
        return -1;
    if (job->start_seen)
        return 0;
    connection->lost_request = true;
    return fail(error, ERROR_CONNECT, "the connection was lost before the command started");
}

static int fail_disk_full(Error *error)
{
    with_context(error, "the disk of the user's home is full");
    return with_hint(error, "%s", usual_hint("No space left"));
}

static void cancel(Job *job)
{
    SCOPED_ARENA(scratch);
    CallList calls = {0};
    job->reader.process.user = job->work.user;
    job_add_cancel(&scratch, &job->reader.process, &calls);
    job->is_last = false;
    Error error;
    const Detached *process = &job->reader.process;
    int result = task_exchange(job->task, &scratch, &calls, false, &error);
    /* The supervisor takes a moment to end after its last process. */
    for (int looks = 0; result == 0 && looks < LAST_LOOKS &&
                        (detached_is(process, "running") || job->reader.offset < process->log_size);
         looks++)
        result = look(job, &error);
    if (detached_is(process, "running"))
        warn_still_running(job);
}

static int follow_to_the_end(Job *job, Error *error)
{
    const Detached *process = &job->reader.process;
    do {
        if (look_or_reconnect(job, error) < 0 || (!job->start_seen && settle_start(job, error) < 0))
            return -1;
        if (detached_is(process, "running") && task_check_time(job->task, error) < 0) {
            if (hung_up())
                warn_still_running(job);
            else
                cancel(job);
            return -1;
        }
        if (detached_is(process, "running"))
            prefetcher_attend(job->task->visit, job->task->deadline);
    } while (detached_is(process, "running") || job->reader.offset < process->log_size);
    if (detached_is(process, "exited"))
        return 0;
    if (detached_is(process, "stopped"))
        return task_check_time(job->task, error) < 0
                   ? -1
                   : fail(error, ERROR_STEP, "the command was stopped");
    fail(error, ERROR_STEP, "the command ended and left no exit status");
    if (process->disk_is_full)
        return fail_disk_full(error);
    return with_hint(error, "It was killed, or the host restarted. Run envboot again.");
}

int task_run_detached(Task *task, const Action *action, bool is_last, int *status, Error *error)
{
    /* Not only the step's own: a command also sees those in the profile and in files. */
    const bool is_private = task->context->recipe->secret_names.count > 0;
    const Call work = action_call(task->context, action);
    Job job = {
        .task = task,
        .work = work,
        .is_last = is_last,
        .reader = {.id = new_id(task->arena, is_private, task->connection->holder, work.user),
                   .keeps_log = !is_private},
        .lines = {.on_line = print_output, .on_update = show_update, .context = task},
    };
    task->follows_job = true;
    const int result = follow_to_the_end(&job, error);
    task->follows_job = false;
    lines_finish(&job.lines);
    if (job.reader.process.disk_is_full)
        task->log = NULL;
    if (result < 0)
        return -1;
    *status = job.reader.process.status;
    if (*status == 0) {
        task->log = NULL;
        return 0;
    }
    task_fail_with_status(task, action, *status, error);
    return job.reader.process.disk_is_full ? fail_disk_full(error) : -1;
}
