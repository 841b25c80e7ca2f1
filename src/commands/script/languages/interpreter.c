#include "commands/script/languages/interpreter.h"

#include "base/file/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

enum { MESSAGES_FD = 3, ARCHIVE_FD = 4, KILLED = 128 };

static void add_words(GPtrArray *command, const char *const *words)
{
    for (; *words; words++)
        g_ptr_array_add(command, (void *)*words);
}

bool interpreter_start(ScriptInterpreter *interpreter, const ScriptLanguage *language,
                       const char *script, char *const *words, bool is_live, int output,
                       GError **error)
{
    int ends[2] = {-1, -1}, replies[2] = {-1, -1};
    auto_fd archive = memfd_create("perch-script", MFD_CLOEXEC);
    const bool is_ready = archive >= 0 &&
                          file_write_all(archive, language->host, *language->host_size) &&
                          pipe2(ends, O_CLOEXEC) == 0 && pipe2(replies, O_CLOEXEC) == 0;
    auto_fd messages = ends[0];
    auto_fd sending = ends[1];
    auto_fd receiving = replies[0];
    auto_fd reply = replies[1];
    if (!is_ready)
        return fail(error, error_kind(errno), "cannot start %s: %s", language->name,
                    g_strerror(errno));

    g_autoptr(GPtrArray) command = g_ptr_array_new();
    add_words(command, language->command);
    if (language->script_is_main)
        g_ptr_array_add(command, (void *)(script ?: "/dev/null"));
    add_words(command, (const char *[]){"3", is_live ? "live" : "file", script ? "run" : "generate",
                                        script, NULL});
    add_words(command, (const char *const *)words);
    g_ptr_array_add(command, NULL);
    GPid pid;
    if (!g_spawn_async_with_pipes_and_fds(
            NULL, (const char *const *)command->pdata, NULL,
            G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CHILD_INHERITS_STDIN, NULL,
            NULL, -1, output, -1, (const int[]){messages, archive, reply},
            (const int[]){MESSAGES_FD, ARCHIVE_FD, REPLY_FD}, 3, &pid, NULL, NULL, NULL, NULL))
        return fail(error, ERROR_NOT_FOUND,
                    "cannot run %s, which %s scripts need (install it, or put it in PATH)",
                    *language->command, language->name);
    *interpreter = (ScriptInterpreter){.pid = pid,
                                       .pipe = {.has_written = true, .fd = fd_steal(&sending)},
                                       .reply = fd_steal(&receiving)};
    /* Ctrl-C is for the script, which stops reading and then has its summary to print. */
    signal(SIGPIPE, SIG_IGN);
    if (!is_live)
        signal(SIGINT, SIG_IGN);
    return true;
}

char *interpreter_read_reply(const ScriptInterpreter *interpreter)
{
    GString *line = g_string_new(NULL);
    for (char c; TEMP_FAILURE_RETRY(read(interpreter->reply, &c, 1)) == 1 && c != '\n';)
        g_string_append_c(line, c);
    return g_string_free(line, false);
}

static bool has_output_lost_its_reader(void)
{
    struct pollfd output = {.fd = STDOUT_FILENO};
    return poll(&output, 1, 0) > 0 && output.revents & (POLLERR | POLLHUP);
}

int interpreter_finish(ScriptInterpreter *interpreter)
{
    fd_close(&interpreter->pipe.fd);
    int status = 0;
    while (waitpid(interpreter->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    fd_close(&interpreter->reply);
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    /* A reader such as `head` has had all that it wants. */
    if (WTERMSIG(status) == SIGPIPE && has_output_lost_its_reader())
        return 0;
    /* The shell would say this of its own child. */
    if (WTERMSIG(status) != SIGINT)
        terminal_say("the script was ended by a signal: %s", g_strsignal(WTERMSIG(status)));
    return KILLED + WTERMSIG(status);
}
