/* `with_pid PID PROGRAM [ARGUMENT...]` runs the program as a process of that number. Unlike a write
 * to ns_last_pid, this cannot lose the number to a thread that another process starts. */
#include <linux/sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int count, char **words)
{
    if (count < 3)
        return 2;
    const pid_t pid = atoi(words[1]);
    struct clone_args args = {
        .exit_signal = SIGCHLD, .set_tid = (uintptr_t)&pid, .set_tid_size = 1};
    const long child = syscall(SYS_clone3, &args, sizeof args);
    if (child == 0)
        execv(words[2], words + 2);
    int status;
    if (child <= 0 || waitpid(pid, &status, 0) < 0) {
        perror("with_pid");
        return 1;
    }
    return status != 0;
}
