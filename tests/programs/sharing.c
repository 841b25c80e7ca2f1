/* sharing PATTERN: two threads, each on a CPU of its own, use memory in a known way. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define LINE __attribute__((aligned(64)))
#define PATTERN(name) __attribute__((noinline)) static void name(int side)
#define REPEAT for (int i = 0; i < 20000; i++)

enum { TABLE_SIZE = 1 << 24 };

struct LINE {
    volatile long hits, misses;
} counters;

struct LINE {
    volatile long hits;
    LINE volatile long misses;
} padded;

struct LINE {
    int id;
    volatile short counts[2][3];
} slots[4];

static int table[TABLE_SIZE];
static volatile long *elsewhere;
static __thread volatile long own;
static volatile long sink LINE;
static _Atomic int is_told LINE;
static _Atomic int *finished_sides;
static pthread_barrier_t start;

PATTERN(atomic)
{
    if (side)
        REPEAT __atomic_fetch_add(&counters.hits, 1, __ATOMIC_RELAXED); /* line: hits */
    else
        REPEAT __atomic_fetch_add(&counters.misses, 1, __ATOMIC_RELAXED); /* line: misses */
}

PATTERN(plain)
{
    if (side)
        REPEAT counters.hits++;
    else
        REPEAT counters.misses++;
}

static void tell(int signal)
{
    is_told = signal;
}

PATTERN(until_told)
{
    volatile long *mine = side ? &counters.hits : &counters.misses;
    signal(SIGVTALRM, tell);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 400000}, NULL);
    while (!is_told)
        __atomic_fetch_add(mine, 1, __ATOMIC_RELAXED);
}

PATTERN(same)
{
    REPEAT __atomic_fetch_add(&counters.hits, side + 1, __ATOMIC_RELAXED);
}

PATTERN(apart)
{
    REPEAT __atomic_fetch_add(side ? &padded.hits : &padded.misses, 1, __ATOMIC_RELAXED);
}

PATTERN(reading)
{
    REPEAT(void)(counters.hits + counters.misses + side);
}

PATTERN(nested)
{
    REPEAT __atomic_fetch_add(&slots[2].counts[side][side + 1], 1, __ATOMIC_RELAXED);
}

PATTERN(array_atomic)
{
    REPEAT __atomic_fetch_add(&elsewhere[side], 1, __ATOMIC_RELAXED);
}

PATTERN(array_plain)
{
    volatile long *mine = &elsewhere[side];
    REPEAT *mine = i;
}

PATTERN(lookup)
{
    static __thread uint64_t state = 1;
    uint64_t random = state + side;
    long sum = 0;
    REPEAT
    {
        random = random * 6364136223846793005 + 1442695040888963407;
        sum += table[(random >> 20) % (TABLE_SIZE - 3)];
    }
    state = random;
    sink = sum;
}

PATTERN(local)
{
    REPEAT __atomic_fetch_add(&own, side, __ATOMIC_RELAXED);
}

static void (*pattern)(int side);

static void take_cpu(int side)
{
    cpu_set_t allowed, one = {0};
    sched_getaffinity(getpid(), sizeof allowed, &allowed);
    for (int cpu = 0; cpu < CPU_SETSIZE && !CPU_COUNT(&one); cpu++)
        if (CPU_ISSET(cpu, &allowed) && side-- == 0)
            CPU_SET(cpu, &one);
    sched_setaffinity(0, sizeof one, &one);
}

/* Each side goes on until both have had their time, so they overlap even if one starts late. */
static void play(int side)
{
    alarm(30); /* in case the other side has died */
    take_cpu(side);
    for (struct timespec used = {0}; used.tv_nsec < 200000000;
         clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used))
        pattern(side);
    for (++*finished_sides; *finished_sides < 2;)
        pattern(side);
}

static void *act(void *side)
{
    volatile long on_stack[2] LINE = {0};
    if (!elsewhere && side)
        elsewhere = on_stack;
    pthread_barrier_wait(&start);
    play(side != NULL);
    pthread_barrier_wait(&start);
    return NULL;
}

static void *shared_line(void)
{
    return mmap(NULL, 64, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

/* An array is on the heap, a thread's stack, or in memory that two processes share. */
int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*pattern)(int side);
    } patterns[] = {{"atomic", atomic},
                    {"plain", plain},
                    {"until_told", until_told},
                    {"same", same},
                    {"apart", apart},
                    {"reading", reading},
                    {"nested", nested},
                    {"array_atomic", array_atomic},
                    {"array_plain", array_plain},
                    {"lookup", lookup},
                    {"local", local}};
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++)
        pattern = strcmp(argv[1], patterns[i].name) == 0 ? patterns[i].pattern : pattern;
    finished_sides = shared_line();
    if (pattern == lookup)
        memset(table, 1, sizeof table);
    if (argc > 2 && strcmp(argv[2], "heap") == 0)
        elsewhere = aligned_alloc(64, 64);
    if (argc > 2 && strcmp(argv[2], "processes") == 0) {
        elsewhere = shared_line();
        play(fork() == 0);
        wait(NULL);
        return 0;
    }
    pthread_t threads[2];
    pthread_barrier_init(&start, NULL, 2);
    for (size_t side = 0; side < 2; side++)
        pthread_create(&threads[side], NULL, act, (void *)side);
    for (size_t side = 0; side < 2; side++)
        pthread_join(threads[side], NULL);
}
