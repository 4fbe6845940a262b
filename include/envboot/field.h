/* What kinds use to describe and check their fields. */
#pragma once

#include "envboot/field_table.h"

/* NULL if the table has no such field. */
const Field *field_named(const Field *fields, const char *name);

/* The usual `state`: "present", the default, or "absent". */
extern const char *const presence_choices[];
#define FIELD_STATE(Spec, help_text)                                                               \
    FIELD(Spec, state, FIELD_CHOICE, .fallback = "present", .choices = presence_choices,           \
          .help = (help_text))
bool state_is_absent(const char *state);

/* For an input written `host:PATH`, its absolute path on the host; otherwise NULL. */
const char *input_on_host(const char *input);

/* What a kind's `check` function reports to. It runs before any connection, when values that come
 * from the host or from secrets are stand-ins (errors about such fields are dropped), and again
 * on each host. */
typedef struct Check Check;
/* Stands for the login user's home until the host has named it. With a name after it, another's. */
#define SOME_HOME "/~"

struct Script;

Arena *check_arena(Check *check);
/* Makes a path absolute, as FIELD_PATH does. */
const char *check_path(Check *check, const char *path);
/* Asks for a HeadStart of shell.h. `path` is such as check_path gives. */
void check_head_start(Check *check, const struct Script *test, const struct Script *script,
                      const char *path);
/* Where the map that is being checked starts. */
Position check_position(const Check *check);
/* True if the recipe gives the field. */
bool check_given(const Check *check, const char *field);
/* True if the field's value is a stand-in, since it comes from the host or from a secret. */
bool check_is_stand_in(const Check *check, const char *field);
/* True if the step uses a secret. A missing optional one may have left a field empty. */
bool check_uses_secret(const Check *check);
/* Points at the field's value; at the step if `field` is NULL or not given. `hint` may be NULL. */
void check_error(Check *check, const char *field, const char *hint, const char *format, ...)
    PRINTF(4);
void check_warning(Check *check, const char *field, const char *hint, const char *format, ...)
    PRINTF(4);
/* For a path that is about to be destroyed: /data/${{ vars.run }} must not become /data. */
void check_no_empty_substitution(Check *check, const char *field);
/* FIELD_NAMES_FILE, for a kind whose one FIELD_PATH may at other times be a directory. */
void check_names_file(Check *check, const char *field);
/* Reports an error unless exactly one of the two is given. */
void check_one_of(Check *check, const char *first, const char *second);
/* Reports an error unless the step is in the `local` list. `field` may be NULL. */
void check_only_under_local(Check *check, const char *field);
/* Reports an error if the step is in that list. `why` is what it would do there. */
void check_not_under_local(Check *check, const char *why);
/* Decodes a FIELD_MAP that is given, by its `inner` table. */
int check_read_inner(const Check *check, const char *field, void *spec);
/* Checks the substitutions in a template on the controller, and notes the secrets that it uses. */
void check_template(Check *check, const char *path);

/* Says that the step makes one aspect of a path have a value, so that two steps that would undo
 * each other on every run are reported. CLAIM_WHOLE is all of its content; an aspect that starts
 * with CLAIM_PART is a piece of it; any other, such as "mode", stands alone. A NULL value claims
 * nothing. */
#define CLAIM_WHOLE "content"
#define CLAIM_PART "part "
void check_claim(Check *check, const char *path, const char *aspect, const char *value);
/* Says that the step makes the path, so that a step which removes it, or a folder above it, is
 * reported. CLAIM_WHOLE says that too, or with the value "absent" that the step removes the path.
 */
void check_claim_made(Check *check, const char *path);
/* The same for a directory that the step fills with files whose names it cannot tell. */
void check_claim_filled(Check *check, const char *path);
/* Says that the step's command names the path, and whether it removes it. */
void check_claim_named(Check *check, const char *path, bool removes);
