/* Writes calls as the shell text that is a request. round_trip.h has the response.
 *
 * envboot starts one `sh` on a host, and keeps it for the run. A shell that reads commands from a
 * pipe may read ahead, and would run an upload or a password. So the first message is one compound
 * command, which sends the greeting and then loops on `read -r` (scripts/dispatch.sh).
 *
 * A request starts with the run's random mark, and any other line ends the shell. It defines the
 * scripts that the shell lacks, and lists calls. A newline in a value is written "$eb_nl".
 *
 *     MARK eval '...'; eb_main() { eb_call 0 eb_write_file ... || return 90; ...; }; eb_serve SIZE
 *
 * `read` takes a byte at a time, so a long request is a line that has `head -c` read the rest.
 *
 * Each call runs in a subshell, since one failed redirection ends dash, with stdin from /dev/null.
 * If an action fails, the calls after it do not run. Values reach a script only as quoted arguments
 * or as data.
 *
 * Text of up to 32 kB travels as an argument. Anything else follows the request as SIZE raw bytes,
 * for `head -c`. BusyBox's head swallows what comes after them, so an upload is sent last. head
 * also succeeds on a cut stream, so the script checks the SHA-256 before it renames.
 *
 * Calls for another user become one line for a child shell, which gets a pipe of its own and never
 * the connection (scripts/switch_user.sh). The first try is `sudo -n`. Only if that is refused does
 * the password go to the host, where it stays in an unexported variable. */
#pragma once

#include "envboot/shell.h"

/* Writes for one shell on the host. */
typedef struct {
    Arena *arena;
    const char *mark;
    Map defined; /* the scripts that it has already */
} RequestWriter;

/* Appends the definition of a script and of those it needs, unless the shell has them. */
void request_define(RequestWriter *writer, const Script *script, Buffer *out);

/* Appends a request for the calls that have neither run nor been refused. `preamble` is shell text
 * that runs in the dispatcher itself. */
void request_write(RequestWriter *writer, const char *preamble, const CallList *calls, Buffer *out);
/* The same as part of the first message, which has no upload. */
void request_write_greeting(RequestWriter *writer, const CallList *calls, Buffer *out);
void request_write_head_start(RequestWriter *writer, const HeadStart *head_start, Buffer *out);
/* What follows the request for these calls, or NULL. */
const Upload *request_upload(const CallList *calls);

bool call_is_open(const Call *call);
