/*
 * usage: contend COUNT MILLISECONDS
 * The thread "waiter" waits so often, and so long, for a pipe's mutex. A writer holds that while it
 * copies, and userfaultfd makes the copy last as long as we like.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PAGE = 4096 };

static int ends[2];
static _Atomic pid_t waiter;

static void *hold(void *page)
{
    return write(ends[1], page, 1) == 1 ? NULL : page;
}

static void *want(void *unused)
{
    int bytes;
    pthread_setname_np(pthread_self(), "waiter");
    waiter = gettid();
    ioctl(ends[0], FIONREAD, &bytes);
    return unused;
}

static int is_blocked(pid_t tid)
{
    char text[256];
    snprintf(text, sizeof text, "/proc/self/task/%d/syscall", tid);
    const int fd = open(text, O_RDONLY);
    memset(text, 0, sizeof text);
    const int is_read = read(fd, text, sizeof text - 1) > 0;
    close(fd);
    return is_read && atoi(text) == SYS_ioctl;
}

int main(int count, char **words)
{
    const int faults = (int)syscall(SYS_userfaultfd, 0);
    if (count != 3 || pipe(ends) || ioctl(faults, UFFDIO_API, &(struct uffdio_api){UFFD_API}))
        return 77;
    for (int left = atoi(words[1]); left; left--) {
        void *page = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        const struct uffdio_range range = {(unsigned long)page, PAGE};
        struct uffd_msg fault;
        pthread_t threads[2];
        ioctl(faults, UFFDIO_REGISTER,
              &(struct uffdio_register){range, UFFDIO_REGISTER_MODE_MISSING});
        pthread_create(&threads[0], NULL, hold, page);
        if (read(faults, &fault, sizeof fault) <= 0)
            return 1;
        waiter = 0;
        pthread_create(&threads[1], NULL, want, NULL);
        while (!waiter || !is_blocked(waiter))
            usleep(1000);
        usleep(1000 * atoi(words[2]));
        ioctl(faults, UFFDIO_ZEROPAGE, &(struct uffdio_zeropage){range});
        pthread_join(threads[0], NULL);
        pthread_join(threads[1], NULL);
    }
    return 0;
}
