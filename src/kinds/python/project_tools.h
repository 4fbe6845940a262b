/* The copies of a project's tool on the host, as paths and versions, with the host's own first. */
#pragma once

#include "project.h"

/* It starts each copy, so a step with nothing to do must not ask. */
const PairList *fact_project_tools(Planner *planner, const ProjectTool *tool);
/* Only the copy at `path`, which an action has just installed. */
int task_project_tools(Task *task, const ProjectTool *tool, const char *path, PairList *tools,
                       Error *error);
