#include "envboot/process.h"
#include "envboot/text.h"
#include "shell/request.h"

#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

/* What a shell prints when its connection ends after these bytes of a request. */
static const char *output_of(Arena *arena, Bytes request)
{
    static const char dispatcher[] = "eb_call() { shift; \"$@\"; }; eb_serve() { eb_main; }; "
                                     "IFS= read -r line && eval \"${line#MARK }\"";
    const Command command = {.argv = STRINGS("sh", "-c", dispatcher)};
    ProcessResult result;
    Error error;
    assert_int_equal(process_run(arena, &command, request, &result, &error), 0);
    return text_of(arena, result.out);
}

static void a_long_request_runs_whole_or_not_at_all(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(request);
    /* Cut short, the second function's name would be a call of the first. */
    const Script script = {"say", (const Script *const[]){NULL},
                           "eb_say() {\necho ran\n}\neb_say_more() {\n:\n}\n"};
    Call call = {.script = &script};
    list_push(&arena, &call.args, arena_printf(&arena, "%010000d", 0));
    request_write(&(RequestWriter){.arena = &arena, .mark = "MARK"}, "", &(CallList){&call, 1, 1},
                  &request);
    assert_non_null(strstr(request.data, "head -c"));
    assert_string_equal(output_of(&arena, (Bytes){request.data, request.size}), "ran\n");

    for (size_t cut = 0; cut < 100; cut++) {
        assert_string_equal(output_of(&arena, (Bytes){request.data, cut}), "");
        /* The last byte is only a newline. */
        assert_string_equal(output_of(&arena, (Bytes){request.data, request.size - 2 - cut}), "");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_request_runs_whole_or_not_at_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
