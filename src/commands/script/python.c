#include "commands/script/python.h"

#include "base/file/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

extern const unsigned char script_host_archive[];
extern const unsigned script_host_size;

enum { MESSAGES_FD = 3, ARCHIVE_FD = 4, KILLED = 128 };

bool python_start(Python *python, const char *script, char *const *words, bool is_live, int output,
                  GError **error)
{
    int ends[2];
    auto_fd archive = memfd_create("perch-script", MFD_CLOEXEC);
    if (archive < 0 || !file_write_all(archive, script_host_archive, script_host_size) ||
        pipe2(ends, O_CLOEXEC) != 0)
        return fail(error, error_kind(errno), "cannot start Python: %s", g_strerror(errno));
    auto_fd messages = ends[0];
    *python = (Python){.pipe = {.has_written = true, .fd = ends[1]}};

    const char *host[] = {
        "python3", "/proc/self/fd/4", "3", is_live ? "live" : "file", script ? "run" : "generate",
        script};
    g_autoptr(GArray) command = g_array_new(true, false, sizeof(char *));
    g_array_append_vals(command, host, G_N_ELEMENTS(host) - !script);
    g_array_append_vals(command, words, g_strv_length((char **)words));
    if (!g_spawn_async_with_pipes_and_fds(
            NULL, (const char *const *)command->data, NULL,
            G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CHILD_INHERITS_STDIN, NULL,
            NULL, -1, output, -1, (const int[]){messages, archive},
            (const int[]){MESSAGES_FD, ARCHIVE_FD}, 2, &python->pid, NULL, NULL, NULL, NULL)) {
        fd_close(&python->pipe.fd);
        return fail(error, ERROR_NOT_FOUND,
                    "cannot run python3, which scripts need (install it, or put it in PATH)");
    }
    /* Ctrl-C is for the script, which stops reading and then has its summary to print. */
    signal(SIGPIPE, SIG_IGN);
    if (!is_live)
        signal(SIGINT, SIG_IGN);
    return true;
}

int python_finish(Python *python)
{
    fd_close(&python->pipe.fd);
    int status = 0;
    while (waitpid(python->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return WIFSIGNALED(status) ? KILLED + WTERMSIG(status) : WEXITSTATUS(status);
}
