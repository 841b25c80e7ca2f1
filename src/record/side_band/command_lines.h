/* Records the command line of each program, from /proc. */
#pragma once

#include "perfdata/event.h"
#include "perfdata/record.h"

typedef struct CommandLines CommandLines;

/* `first` gives the layout of side-band records. */
CommandLines *command_lines_new(const Event *first);
void command_lines_free(CommandLines *lines);

/* Notes a process if the record is of its exec, or describes it as already running. Records come in
 * order of time. */
void command_lines_handle_record(CommandLines *lines, const Record *record, u64 time);

/* Appends a COMM record for each of those that can be read now. `time` is after their execs. */
void command_lines_read(CommandLines *lines, u64 time, GByteArray *out);
