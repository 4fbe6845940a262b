#include "request.h"
#include "scripts.h"

#include "envboot/process.h"
#include "envboot/text.h"

#include <inttypes.h>
#include <string.h>

enum {
    /* From here on, starting a `head` costs less than reading byte by byte. */
    BULK_SIZE = 5000
};

bool call_is_open(const Call *call)
{
    return !call->ran && !call->refusal;
}

static void add_word(Buffer *out, const char *text)
{
    buffer_add_char(out, ' ');
    quote_word_on_one_line(out, text);
}

/* Appends the text of a script and of those it needs, unless the shell has them. */
static void add_script(RequestWriter *writer, const Script *script, Buffer *scripts)
{
    if (!map_add(writer->arena, &writer->defined, script->name))
        return;
    for (const Script *const *needed = script->needs; *needed; needed++)
        add_script(writer, *needed, scripts);
    buffer_add_text(scripts, script->text);
}

static void add_scripts_of(RequestWriter *writer, const Call *call, Buffer *scripts)
{
    add_script(writer, call->script, scripts);
    if (call->env)
        add_script(writer, &script_environment, scripts);
}

static void add_on_one_line(const Buffer *scripts, Buffer *out)
{
    if (!scripts->size)
        return;
    buffer_add_text(out, "eval");
    add_word(out, scripts->data);
    buffer_add_text(out, "; ");
}

void request_define(RequestWriter *writer, const Script *script, Buffer *out)
{
    SCOPED_BUFFER(scripts);
    add_script(writer, script, &scripts);
    add_on_one_line(&scripts, out);
}

static void define_for_call(RequestWriter *writer, const Call *call, Buffer *out)
{
    SCOPED_BUFFER(scripts);
    add_scripts_of(writer, call, &scripts);
    add_on_one_line(&scripts, out);
}

static void add_command(const Call *call, Buffer *out)
{
    if (call->env) {
        buffer_add_text(out, " eb_environment");
        list_each (variable, call->env) {
            buffer_printf(out, " %s=", variable->name);
            quote_word_on_one_line(out, variable->value);
        }
        buffer_add_text(out, " --");
    }
    buffer_printf(out, " eb_%s", call->script->name);
    list_each (argument, &call->args)
        add_word(out, *argument);
}

static void add_framed_call(const CallList *calls, size_t index, Buffer *out)
{
    const Call *call = &calls->items[index];
    buffer_printf(out, "eb_call%s %zu", call->takes_head_start ? "_after_head_start" : "", index);
    add_command(call, out);
    buffer_printf(out, "%s%s; ", call->upload ? "" : " </dev/null",
                  call->gates ? " || return 90" : "");
}

static void start_new_shell(RequestWriter *writer, Buffer *out)
{
    request_define(writer, &script_common, out);
    buffer_add_text(out, "eb_enter; ");
}

/* Calls that follow each other, for one other user. */
typedef struct {
    const CallList *calls;
    size_t first;
    size_t end;
    const char *user;
} UserCalls;

static UserCalls user_calls_from(const CallList *calls, size_t first)
{
    UserCalls group = {calls, first, first, calls->items[first].user};
    while (group.end < calls->count && call_is_open(&calls->items[group.end]) &&
           text_equal(calls->items[group.end].user, group.user))
        group.end++;
    return group;
}

/* Hands the calls to a child shell. */
static void add_child(const RequestWriter *parent, const UserCalls *group, Buffer *out)
{
    SCOPED_ARENA(scratch);
    SCOPED_BUFFER(program);
    SCOPED_BUFFER(body);
    RequestWriter child = {.arena = &scratch, .mark = parent->mark};
    buffer_printf(&program, "eb_mark=%s; ", child.mark);
    start_new_shell(&child, &program);

    const CallList *calls = group->calls;
    bool gates = false;
    bool feeds = false;
    for (size_t next = group->first; next < group->end; next++) {
        gates |= calls->items[next].gates;
        feeds |= calls->items[next].upload != NULL;
        define_for_call(&child, &calls->items[next], &program);
        add_framed_call(calls, next, &body);
    }
    buffer_printf(&program, "eb_main() { %s:; }; eb_main", buffer_text(&body));

    buffer_printf(out, "eb_calls_as %zu", group->first);
    add_word(out, group->user);
    add_word(out, program.data);
    buffer_printf(out, "%s%s; ", feeds ? " feed" : " </dev/null", gates ? " || return 90" : "");
}

static bool may_do_without_root(const UserCalls *group)
{
    for (size_t i = group->first; i < group->end; i++) {
        if (!group->calls->items[i].only_reads_paths)
            return false;
    }
    return text_equal(group->user, "root");
}

/* `scripts` go before the request's `body`. */
static void add_user_calls(RequestWriter *writer, const UserCalls *group, Buffer *scripts,
                           Buffer *body)
{
    add_script(writer, &script_switch_user, scripts);
    if (!may_do_without_root(group)) {
        add_child(writer, group, body);
        return;
    }
    add_script(writer, &script_can_read, scripts);
    buffer_add_text(body, "if eb_can_read");
    for (size_t i = group->first; i < group->end; i++) {
        list_each (path, &group->calls->items[i].args)
            add_word(body, *path);
    }
    buffer_add_text(body, "; then ");
    for (size_t i = group->first; i < group->end; i++) {
        add_scripts_of(writer, &group->calls->items[i], scripts);
        add_framed_call(group->calls, i, body);
    }
    buffer_add_text(body, "else ");
    add_child(writer, group, body);
    buffer_add_text(body, "fi; ");
}

static bool may_overlap(const Call *call)
{
    return call_is_open(call) && call->only_looks && !call->user;
}

/* NULL for a call that the dispatcher itself makes, after the lanes. */
static const char *lane_of(const Call *call)
{
    if (call->takes_head_start)
        return NULL;
    return call->is_slow ? call->script->name : "";
}

static void add_lane(const CallList *calls, size_t first, size_t end, const char *lane,
                     Buffer *body)
{
    for (size_t i = first; i < end; i++) {
        if (text_equal(lane_of(&calls->items[i]), lane))
            add_framed_call(calls, i, body);
    }
}

/* Writes the calls from `first` on as a pipeline of lanes, and returns where they end. A lane
 * passes on the output of those before it after its own, so that no frames mix. */
static size_t add_lanes(RequestWriter *writer, const CallList *calls, size_t first, Buffer *scripts,
                        Buffer *body)
{
    SCOPED_ARENA(scratch);
    StringList lanes = {0};
    size_t end = first;
    for (; end < calls->count && may_overlap(&calls->items[end]); end++) {
        add_scripts_of(writer, &calls->items[end], scripts);
        const char *lane = lane_of(&calls->items[end]);
        if (lane && !strings_contain(&lanes, lane))
            list_push(&scratch, &lanes, lane);
    }
    for (size_t lane = 0; lane < lanes.count; lane++) {
        buffer_add_text(body, lane ? " | { " : "{ ");
        add_lane(calls, first, end, lanes.items[lane], body);
        buffer_add_text(body, lane ? "cat; }" : "}");
    }
    buffer_add_text(body, lanes.count ? "; " : "");
    add_lane(calls, first, end, NULL, body);
    return end;
}

static void add_calls(RequestWriter *writer, const CallList *calls, Buffer *scripts, Buffer *body)
{
    buffer_add_text(body, "eb_main() { ");
    for (size_t index = 0; index < calls->count;) {
        const Call *call = &calls->items[index];
        if (!call_is_open(call)) {
            index++;
        } else if (may_overlap(call)) {
            index = add_lanes(writer, calls, index, scripts, body);
        } else if (call->user) {
            const UserCalls group = user_calls_from(calls, index);
            add_user_calls(writer, &group, scripts, body);
            index = group.end;
        } else {
            add_scripts_of(writer, call, scripts);
            add_framed_call(calls, index++, body);
        }
    }
    buffer_add_text(body, ":; }; eb_serve");
}

const Upload *request_upload(const CallList *calls)
{
    list_each (call, calls) {
        if (call_is_open(call) && call->upload)
            return call->upload;
    }
    return NULL;
}

void request_write_head_start(RequestWriter *writer, const HeadStart *head_start, Buffer *out)
{
    request_define(writer, &script_head_start, out);
    request_define(writer, head_start->test, out);
    buffer_printf(out, "eb_head_start eb_%s", head_start->test->name);
    add_word(out, head_start->path);
    buffer_add_text(out, "; ");
}

void request_write_greeting(RequestWriter *writer, const CallList *calls, Buffer *out)
{
    SCOPED_BUFFER(scripts);
    SCOPED_BUFFER(body);
    add_calls(writer, calls, &scripts, &body);
    add_on_one_line(&scripts, out);
    buffer_add_text(out, body.data);
}

void request_write(RequestWriter *writer, const char *preamble, const CallList *calls, Buffer *out)
{
    SCOPED_BUFFER(scripts);
    SCOPED_BUFFER(body);
    buffer_add_text(&body, preamble);
    add_calls(writer, calls, &scripts, &body);
    const Upload *upload = request_upload(calls);
    if (upload)
        buffer_printf(&body, " %" PRIu64, upload->size);
    buffer_printf(out, "%s ", writer->mark);
    /* BusyBox's head would swallow an upload. In braces, a cut request runs nothing. */
    if (scripts.size + body.size > BULK_SIZE && !upload) {
        buffer_printf(out, "eval \"$(head -c %zu)\"\n{ %s%s; }\n",
                      scripts.size + body.size + strlen("{ ; }\n"), buffer_text(&scripts),
                      body.data);
        return;
    }
    add_on_one_line(&scripts, out);
    buffer_printf(out, "%s\n", body.data);
}

const char *request_program(Arena *arena, const Call *call, bool keeps_stdin)
{
    SCOPED_BUFFER(program);
    RequestWriter writer = {.arena = arena};
    start_new_shell(&writer, &program);
    define_for_call(&writer, call, &program);
    add_command(call, &program);
    buffer_add_text(&program, keeps_stdin ? "" : " </dev/null");
    return buffer_save(&program, arena);
}

int call_run_here(Arena *arena, Call *call, Error *error)
{
    /* The program comes on stdin, since its arguments may hold secrets. */
    const char *program =
        arena_printf(arena, "eb_nl='\n'; %s\n", request_program(arena, call, false));
    const Command command = {
        .argv = STRINGS("sh", "-s"), .seconds = call->seconds_here, .may_ask = true};
    ProcessResult result;
    if (process_run(arena, &command, bytes_of(program), &result, error) < 0)
        return -1;
    call->ran = true;
    call->reply = (Reply){result.status, result.out, result.err.data};
    return 0;
}

const char *scripts_text(Arena *arena, const Script *const *scripts)
{
    SCOPED_BUFFER(text);
    RequestWriter writer = {.arena = arena};
    for (; *scripts; scripts++)
        add_script(&writer, *scripts, &text);
    return buffer_save(&text, arena);
}
