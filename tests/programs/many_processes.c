/*
 * `many_processes COUNT [PROGRAM...]` starts so many short processes, two at a time. Each executes
 * the program, or else this one, which then works for a moment.
 */
#include "spin.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

FRAME static void brief(void)
{
    syscall(SYS_getpgid, 0);
    for (int i = 0; i < 20000; i++)
        sink += i;
}

int main(int count, char **words)
{
    if (count == 1) {
        brief();
        return 0;
    }
    char *const self[] = {words[0], NULL}, *const *command = count > 2 ? words + 2 : self;
    for (long i = 0; i < atol(words[1]); i++) {
        if (fork() == 0) {
            execv(command[0], command);
            _exit(1);
        }
        if (i)
            wait(NULL);
    }
    wait(NULL);
}
