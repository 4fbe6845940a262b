#include "project_tools.h"
#include "envboot/text.h"
#include "scripts.h"

#include <string.h>

static PairList read_tools(Arena *arena, const char *text)
{
    PairList tools = {0};
    const StringList lines = text_split(arena, text, "\n");
    list_each (line, &lines) {
        char *path = arena_strdup(arena, after_prefix(*line, "found "));
        const char *version = strsep(&path, " ");
        if (path)
            list_push(arena, &tools, {path, version});
    }
    return tools;
}

const PairList *fact_project_tools(Planner *planner, const ProjectTool *tool)
{
    static const FactType type = {&script_project_tools, .in_environment = true, .is_slow = true,
                                  .read = fact_read_text};
    const char *text = fact_ask(planner, &type, NULL, STRINGS(tool->name, ""));
    if (!text)
        return NULL;
    const PairList tools = read_tools(plan_arena(planner), text);
    return arena_clone(plan_arena(planner), &tools);
}

int task_project_tools(Task *task, const ProjectTool *tool, const char *path, PairList *tools,
                       Error *error)
{
    Action action = {.script = &script_project_tools, .detached = true};
    strings_push_all(task_arena(task), &action.args, STRINGS(tool->name, path));
    Reply reply;
    if (task_run(task, &action, &reply, error) < 0)
        return -1;
    *tools = read_tools(task_arena(task), reply.out.data ? reply.out.data : "");
    return 0;
}
