/* System calls with structures and buffers on the stack, between two calls of getppid. With an
 * argument, they are on the heap instead. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CALLS __attribute__((noinline)) static void
#define IGNORE(call) (void)!(call)

CALLS use_times(void)
{
    struct timespec pause = {0, 1234};
    nanosleep(&pause, &(struct timespec){7, 7});
    pause.tv_nsec = 9;
    const int timer = timerfd_create(CLOCK_MONOTONIC, 0);
    struct itimerspec setting = {{1, 2}, {300, 4}}, earlier;
    timerfd_settime(timer, 0, &setting, &earlier);
}

CALLS use_files(void)
{
    const int fd = open("sized", O_RDWR | O_CREAT | O_TRUNC, 0600);
    IGNORE(ftruncate(fd, 4321));
    struct stat status;
    struct statx extended;
    fstat(fd, &status);
    stat("missing", &status);
    statx(fd, "", AT_EMPTY_PATH, STATX_SIZE, &extended);
    setrlimit(RLIMIT_CORE, &(struct rlimit){5, 4096});
    getrlimit(RLIMIT_CORE, &(struct rlimit){0});
}

CALLS use_signals(void)
{
    struct sigaction action = {.sa_handler = SIG_IGN, .sa_flags = SA_RESTART};
    sigaddset(&action.sa_mask, SIGINT);
    sigaddset(&action.sa_mask, 40);
    sigaction(SIGUSR1, &action, NULL);
    sigset_t earlier;
    sigprocmask(SIG_SETMASK, &action.sa_mask, NULL);
    sigfillset(&action.sa_mask);
    sigprocmask(SIG_SETMASK, &action.sa_mask, &earlier);
    int status;
    if (!fork())
        _exit(3);
    wait4(-1, &status, 0, NULL);
}

CALLS use_pipe(void)
{
    int ends[2];
    char text[] = "a\n\"b\"\0001\377, and much more than is ever shown", room[64] = "stale";
    IGNORE(pipe2(ends, 0));
    IGNORE(write(ends[1], text, 8));
    struct pollfd polled[] = {{ends[0], POLLIN | POLLPRI}, {ends[1], POLLIN}};
    poll(polled, 2, 0);
    const int epoll = epoll_create1(0);
    struct epoll_event events[2] = {{EPOLLIN | EPOLLET, {.u64 = 0x1122334455}}};
    epoll_ctl(epoll, EPOLL_CTL_ADD, ends[0], events);
    epoll_wait(epoll, events, 2, 0);
    IGNORE(read(ends[0], room, sizeof room));
    IGNORE(writev(ends[1], (struct iovec[]){{text, 2}, {text + 8, 34}}, 2));
    IGNORE(readv(ends[0], (struct iovec[]){{room, 30}, {room + 30, 30}}, 2));
    IGNORE(read(ends[1], room, sizeof room));
}

/* Nothing is sent: binding to a descriptor that is no socket fails. */
CALLS use_sockets(void)
{
    struct sockaddr_in ipv4 = {AF_INET, htons(80), {htonl(INADDR_LOOPBACK)}};
    struct sockaddr_in6 ipv6 = {AF_INET6, htons(443), 0, IN6ADDR_LOOPBACK_INIT};
    struct sockaddr_un local = {AF_UNIX, "socket"}, named;
    IGNORE(bind(-1, (void *)&ipv4, sizeof ipv4));
    IGNORE(bind(-1, (void *)&ipv6, sizeof ipv6));
    int ends[2];
    socketpair(AF_UNIX, SOCK_DGRAM, 0, ends);
    unlink(local.sun_path);
    IGNORE(bind(ends[0], (void *)&local, sizeof local));
    getsockname(ends[0], (void *)&named, &(socklen_t){sizeof named});
    char text[8] = "hello";
    struct msghdr message = {.msg_iov = &(struct iovec){text, 5}, .msg_iovlen = 1};
    sendmsg(ends[0], &message, 0);
    message.msg_name = &named;
    message.msg_namelen = sizeof named;
    recvmsg(ends[1], &message, 0);
}

CALLS use_heap_with_sockets(void)
{
    struct {
        char sent[8], received[8];
        struct sockaddr_un server, peer;
    } *heap = calloc(1, sizeof *heap);
    strcpy(heap->sent, "sent");
    const int server = socket(AF_UNIX, SOCK_STREAM, 0), client = socket(AF_UNIX, SOCK_STREAM, 0);
    /* Given only a family, the kernel chooses an abstract name. */
    heap->server.sun_family = AF_UNIX;
    IGNORE(bind(server, (void *)&heap->server, sizeof(sa_family_t)));
    IGNORE(bind(client, (void *)&heap->server, sizeof(sa_family_t)));
    socklen_t size = sizeof heap->server;
    IGNORE(getsockname(server, (void *)&heap->server, &size));
    IGNORE(listen(server, 1));
    IGNORE(connect(client, (void *)&heap->server, size));
    IGNORE(send(client, heap->sent, 4, 0));
    IGNORE(recv(accept(server, (void *)&heap->peer, &size), heap->received, 8, MSG_DONTWAIT));
    memset(heap, 'x', sizeof *heap);
}

CALLS use_heap(void)
{
    struct {
        char written[8], read[8];
        int ends[2];
        struct sockaddr_un local;
        struct stat status;
    } *heap = calloc(1, sizeof *heap);
    strcpy(heap->written, "heap");
    heap->local = (struct sockaddr_un){AF_UNIX, "nowhere"};
    IGNORE(pipe2(heap->ends, 0));
    IGNORE(write(heap->ends[1], heap->written, 4));
    IGNORE(read(heap->ends[0], heap->read, 8));
    fstat(heap->ends[0], &heap->status);
    IGNORE(connect(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&heap->local, sizeof heap->local));
    use_heap_with_sockets();
    memset(heap, 'x', sizeof *heap);
}

int main(int count, char **words)
{
    (void)words;
    getppid();
    if (count > 1) {
        use_heap();
    } else {
        use_times();
        use_files();
        use_signals();
        use_pipe();
        use_sockets();
    }
    getppid();
    return 0;
}
