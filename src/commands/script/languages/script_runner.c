#include "commands/script/languages/script_runner.h"

#include "base/file/file.h"
#include "commands/script/languages/interpreter.h"
#include "commands/script/languages/script_messages.h"

#include <fcntl.h>
#include <stdio.h>

static bool is_live(const Session *session)
{
    return file_is_pipe(reader_descriptor(session->reader));
}

/* Source lines are costly to find, and the script asks for them only once its samples are sent. */
static FrameDetail detail_for(const Invocation *invocation, const ScriptFile *script,
                              const InputSettings *input)
{
    g_autofree char *text = g_file_test(script->path, G_FILE_TEST_IS_REGULAR)
                                ? file_read_text(AT_FDCWD, script->path)
                                : NULL;
    return (FrameDetail){
        .inlines = !invocation_has_any(invocation, "inline") ? CHOICE_UNSET
                   : input->inlines                          ? CHOICE_YES
                                                             : CHOICE_NO,
        .has_code = text && (strstr(text, "perf_sample_src") || strstr(text, "perf_sample_insn"))};
}

/* A trace's events are made when its session opens, so other letters need a new session. */
static bool apply_reply(Invocation *invocation, const ScriptInterpreter *interpreter,
                        InputSettings *input, Session **session, GError **error)
{
    g_autofree char *letters = interpreter_read_reply(interpreter);
    if (!*letters)
        return true;
    if (strchr(letters, 'I'))
        invocation_notifier(invocation)(
            "the script asks for Event Trace (--itrace=I), which is not decoded");
    input->session.itrace = g_intern_string(g_strdelimit(letters, "I", ','));
    session_free(*session);
    *session = input_open(invocation, input, error);
    if (!*session)
        g_prefix_error(error, "the script's --itrace: ");
    return *session;
}

bool script_file_run(Invocation *invocation, const ScriptFile *script, InputSettings *input,
                     Session **session, const ScriptSelection *selection, GError **error)
{
    const ScriptEncoding *encoding = script->language->encoding;
    const FrameDetail detail = detail_for(invocation, script, input);
    const bool offers_reply =
        encoding->write_reply_offer && (*session)->trace && !input->session.itrace &&
        g_file_test(input->session.path, G_FILE_TEST_EXISTS) && !is_live(*session);
    ScriptInterpreter interpreter;
    if (!interpreter_start(&interpreter, script->language, script->path, invocation->words,
                           is_live(*session), -1, error))
        return false;
    script_messages_open(*session, encoding, offers_reply, &interpreter.pipe);
    const bool is_open =
        !offers_reply || apply_reply(invocation, &interpreter, input, session, error);
    if (is_open)
        script_messages_write(*session, selection, detail, encoding, &interpreter.pipe);
    invocation->status = interpreter_finish(&interpreter);
    return is_open;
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
    script_messages_open(session, starter->language->encoding, false, &interpreter.pipe);
    invocation->status = interpreter_finish(&interpreter);
    if (invocation->status)
        return true;
    if (!invocation_publish(invocation, &file, error))
        return false;
    if (!invocation->is_quiet)
        fprintf(stderr, "generated %s script: %s\n", starter->language->name, starter->path);
    return true;
}
