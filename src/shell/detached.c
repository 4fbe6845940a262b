#include "envboot/detached.h"

#include "scripts.h"

#include "envboot/text.h"

#include <inttypes.h>
#include <string.h>

enum {
    LOG_PIECE = 256 * 1000,
    QUICK_LOOKS = 5,
};

bool detached_is(const Detached *process, const char *state)
{
    return text_equal(process->state, state);
}

void detached_add_start(Arena *arena, const Shell *shell, Call start, Call supervisor,
                        const Call *work, CallList *calls)
{
    if (!shell_can_become(shell, work->user))
        list_push(arena, calls, {.script = &script_nothing, .user = work->user, .gates = true});
    list_push(arena, &start.args, request_program(arena, &supervisor, true));
    list_push(arena, &start.args, request_program(arena, work, false));
    start.gates = start.outlasts_interrupt = true;
    list_push(arena, calls, start);
}

/* Output is shown after each look. A long process should not keep the host busy with us. */
unsigned detached_patience(const Detached *process, uint64_t offset)
{
    if (offset < process->log_size)
        return 0;
    return process->looks < QUICK_LOOKS ? 2 : 5;
}

Call detached_follow_call(Arena *arena, Call follow, uint64_t offset, unsigned tenths)
{
    const StringList words =
        text_split(arena, arena_printf(arena, "%" PRIu64 " %d %u", offset, LOG_PIECE, tenths), " ");
    strings_extend(arena, &follow.args, &words);
    follow.outlasts_interrupt = true;
    return follow;
}

/* A process may be followed for days. */
static void keep(Arena *arena, const char **kept, const char *text)
{
    if (!text_equal(*kept, text))
        *kept = arena_strdup(arena, text);
}

int detached_read(Arena *arena, Bytes *rest, Detached *process, Error *error)
{
    SCOPED_ARENA(scratch);
    Bytes line = bytes_of("");
    next_line(rest, &line);
    const char *text = text_of(&scratch, line);
    const StringList words = text_split(&scratch, text, " ");
    uint64_t status;
    uint64_t pid;
    /* The id and the pid go back to the host, to `rm` and to `kill`. */
    if (words.count < 7 || !made_of_alnum_or(words.items[0], "_-.@:") ||
        !parse_unsigned(words.items[2], &status) || !parse_unsigned(words.items[3], &pid) ||
        !parse_unsigned(words.items[4], &process->log_start) ||
        !parse_unsigned(words.items[5], &process->log_size))
        return fail(error, ERROR_STEP, "envboot's record of a command on the host is damaged: %s",
                    text);
    keep(arena, &process->id, words.items[0]);
    keep(arena, &process->state, words.items[1]);
    keep(arena, &process->pid, words.items[3]);
    keep(arena, &process->user, words.count > 7 ? words.items[7] : NULL);
    process->status = (int)(status & 0xff);
    process->disk_is_full = text_equal(words.items[6], "full");
    process->looks++;
    return 0;
}

void detached_feed(const Detached *process, uint64_t *offset, Bytes piece, LineCutter *lines)
{
    SCOPED_ARENA(scratch);
    if (*offset < process->log_start) {
        lines_skip(lines);
        lines->on_line(lines->context,
                       arena_printf(&scratch,
                                    "[envboot: the log no longer has the %s of output here]",
                                    format_size(&scratch, process->log_start - *offset)));
        *offset = process->log_start;
    }
    *offset += piece.size;
    lines_feed(lines, piece);
}

/* First as its user, and then as the login user, who owns the pipeline around it. */
void detached_add_cancel(Arena *arena, const Detached *process, double grace, CallList *calls)
{
    Call cancel = {.script = &script_cancel,
                   .user = process->user,
                   .outlasts_interrupt = true,
                   .extra_seconds = 2 * grace};
    strings_push_all(arena, &cancel.args,
                     STRINGS(process->pid, arena_printf(arena, "%.0f", grace)));
    if (cancel.user)
        list_push(arena, calls, cancel);
    cancel.user = NULL;
    list_push(arena, calls, cancel);
}

bool detached_was_killed(const CallList *calls)
{
    list_each (call, calls) {
        if (call->script == &script_cancel && call->ran && strstr(call->reply.out.data, "killed"))
            return true;
    }
    return false;
}
