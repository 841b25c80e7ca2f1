/* System calls whose arguments and results are known. The first argument says which. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* The buffer has changed long before a tracer could look at it. */
static void reuse_buffer(void)
{
    char path[32];
    for (int i = 0; i < 50; i++) {
        snprintf(path, sizeof path, "/nowhere/%d", i);
        syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
        snprintf(path, sizeof path, "/overwritten");
    }
}

static void use_files(void)
{
    const int fd = open("made\n\"here\"", O_WRONLY | O_CREAT | O_TRUNC, 0640);
    (void)!write(fd, "hello", 5);
    lseek(fd, -2, SEEK_END);
    close(fd);
    close(fd);
    (void)!renameat(AT_FDCWD, "made\n\"here\"", AT_FDCWD, "moved");
    char *pages = mmap(NULL, 3 << 12, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < 3; i++)
        pages[i << 12] = 1;
    nanosleep(&(struct timespec){0, 80000000}, NULL);
}

__attribute__((noinline)) static void *ask_often(void *count)
{
    for (long i = 0; i < (long)count; i++)
        syscall(SYS_getppid);
    return NULL;
}

/* 700 calls, 200 in a thread and 30 in a child. */
static void spread_out(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, ask_often, (void *)200);
    pthread_join(thread, NULL);
    const pid_t child = fork();
    ask_often(child ? (void *)700 : (void *)30);
    if (child)
        waitpid(child, NULL, 0);
}

int main(int count, char **words)
{
    if (count > 2)
        getchar();
    (!strcmp(words[1], "paths")   ? reuse_buffer
     : !strcmp(words[1], "files") ? use_files
                                  : spread_out)();
    return 0;
}
