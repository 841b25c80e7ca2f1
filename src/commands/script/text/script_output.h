/* Where `script`'s text goes. Workers write their slices at once, so they leave a mark wherever the
 * text depends on earlier lines or changes its file, and the marks are dealt with in turns. */
#pragma once

#include "commands/script/text/script_layout.h"
#include "engine/session.h"
#include "ui/terminal.h"

enum { TIME_WIDTH = 5 };

typedef struct {
    size_t at; /* in the worker's text */
    enum { MARK_TIME, MARK_EVENT, MARK_OTHER_RECORD } kind;
    u64 value; /* the time to write there, or the index of the event whose sample starts there */
} TextMark;

typedef struct {
    const ScriptLayout *layout;
    const Session *session;
    Terminal *terminal;
    OutputFlags flags;
    bool shares_stdio; /* with a dlfilter, whose own text belongs between the lines */
    u64 origin;        /* of relative times; 0 until there is one */
    GString *text;
    GPtrArray *files;    /* EventFile: one for each name */
    GPtrArray *by_event; /* the same, or NULL, by index */
    GError *error;
} ScriptOutput;

void script_output_init(ScriptOutput *output, const ScriptLayout *layout, const Session *session,
                        Terminal *terminal, OutputFlags flags);
void script_output_clear(ScriptOutput *output);

/* Empties the text and its TextMarks. False once writing has failed. */
bool script_output_write(ScriptOutput *output, GString *text, GArray *marks);
/* Publishes the events' files, and tells `notify` of each. */
bool script_output_finish(ScriptOutput *output, MessageFunction *notify, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ScriptOutput, script_output_clear)
