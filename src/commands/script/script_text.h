/* Every sample, in time order, in the layout of perf's `script`. */
#pragma once

#include "commands/script/script_fields.h"
#include "engine/session.h"
#include "fields/filter.h"
#include "ui/terminal.h"

typedef struct {
    ScriptFields fields;
    bool shown_records[RECORD_TYPE_COUNT]; /* besides samples */
    bool hides_stacks, inlines, nanoseconds, full_source_path;
} ScriptLayout;

void script_text_write(Session *session, const ScriptLayout *layout, const Filter *filter,
                       Terminal *terminal);
