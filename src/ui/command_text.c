#include "ui/command_text.h"

#include "base/text.h"

enum { LONGEST_COMM = 15 };

#define LEFT_OUT "[arguments left out: --with-arguments adds them]"

/* Which word is the program depends on the recorder's options, which may be any perf's. So look for
 * a word that is also a thread's name, which the file shows anyway. A launcher such as env is
 * skipped, as its thread is later renamed. */
static bool names_a_program(const Session *session, const char *word)
{
    const char *slash = strrchr(word, '/');
    g_autofree char *comm = g_strndup(slash ? slash + 1 : word, LONGEST_COMM);
    return !word[strspn(word, NAME_CHARACTERS "./+-")] &&
           !model_comm_was_replaced(session->model, model_comm(session->model, comm));
}

GStrv command_text_words(const Session *session)
{
    g_autoptr(GPtrArray) all = header_command_line(session->header);
    char **words = (char **)all->pdata;
    if (session->options.shows_arguments || !*words)
        return g_strdupv(words);
    g_autoptr(GStrvBuilder) shown = g_strv_builder_new();
    g_strv_builder_add(shown, *words++);
    if (g_strcmp0(*words, "record") == 0)
        g_strv_builder_add(shown, *words++);
    while (*words && !names_a_program(session, *words))
        words++;
    if (*words) {
        g_autofree char *program = g_path_get_basename(*words);
        g_strv_builder_add(shown, program);
    }
    g_strv_builder_add(shown, LEFT_OUT);
    return g_strv_builder_end(shown);
}
