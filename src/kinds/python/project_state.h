/* Decides from envboot's notes whether a project's tool must run. */
#pragma once

#include "project.h"

typedef struct {
    PairList lines; /* the "KEY VALUE" lines of project_state.sh */
    /* The environment without its packages. Its prefix is "" if the project is not there. */
    const PythonFact *summary;
    InstalledList damaged; /* the packages that have lost files */
    bool has_copies;       /* some have files of another environment */
} ProjectState;

const ProjectState *fact_project(Planner *planner, const ProjectRun *run);

/* The step's number among those that declare the environment, as the members of a workspace do. */
size_t project_slot(const Environment *environment);
/* The summary, with the packages that the step's last good run left. It says nothing of others.
 * A package that has gone since then has lost its files too, so the state calls it damaged. */
const PythonFact *project_as_left(Arena *arena, const Environment *environment,
                                  const ProjectState *state);
/* Whether the step has ever started an install. */
bool project_was_begun(Arena *arena, const Environment *environment);
/* Why the tool must run, or NULL. */
const char *project_reason_to_run(Planner *planner, const ProjectRun *run,
                                  const ProjectState *state);
