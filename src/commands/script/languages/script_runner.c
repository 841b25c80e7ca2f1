#include "commands/script/languages/script_runner.h"

#include "base/file/file.h"
#include "commands/script/languages/interpreter.h"
#include "commands/script/languages/script_messages.h"

#include <stdio.h>

static bool is_live(const Session *session)
{
    return file_is_pipe(reader_descriptor(session->reader));
}

bool script_file_run(Invocation *invocation, const ScriptFile *script, Session *session,
                     const ScriptSelection *selection, Choice inlines, GError **error)
{
    const ScriptEncoding *encoding = script->language->encoding;
    ScriptInterpreter interpreter;
    if (!interpreter_start(&interpreter, script->language, script->path, invocation->words,
                           is_live(session), -1, error))
        return false;
    script_messages_open(session, encoding, &interpreter.pipe);
    script_messages_write(session, selection, inlines, encoding, &interpreter.pipe);
    invocation->status = interpreter_finish(&interpreter);
    return true;
}

bool script_file_generate(Invocation *invocation, const ScriptFile *starter, const Session *session,
                          GError **error)
{
    /* The user edits the generated script, so a new one never replaces it. */
    static const OutputKind kind = {.is_public = true};
    g_auto(OutputFile) file = {.fd = -1};
    ScriptInterpreter interpreter;
    if (!output_file_open(&file, starter->path, &kind, invocation_output_flags(invocation),
                          error) ||
        !interpreter_start(&interpreter, starter->language, NULL, invocation->words,
                           is_live(session), file.fd, error))
        return false;
    script_messages_open(session, starter->language->encoding, &interpreter.pipe);
    invocation->status = interpreter_finish(&interpreter);
    if (invocation->status)
        return true;
    if (!invocation_publish(invocation, &file, error))
        return false;
    fprintf(stderr, "generated %s script: %s\n", starter->language->name, starter->path);
    return true;
}
