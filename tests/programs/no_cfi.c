/* Calls each function of no_cfi.s under a thread name of its own, and then runs fibers. */
#include "spin.h"

#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

typedef void Spinner(long count, long words);
Spinner plain, pushes, realigns, relays, dispatches, hides;
typedef void Starter(void (*first)(void), void *stack_top);
Starter start_by_jump, start_by_call;

enum { MILLISECONDS = 60, STACK_SIZE = 1 << 16 };

void *decoy;

FRAME static void make_decoy(void)
{
    decoy = __builtin_return_address(0);
}

#define CALL(function)                                                            \
    prctl(PR_SET_NAME, #function);                                                \
    for (long end = cpu_milliseconds() + MILLISECONDS; cpu_milliseconds() < end;) \
    function(1000000, 1 + (long)(sink++ % 8))

FRAME static void middle(void)
{
    CALL(plain);
    CALL(pushes);
    CALL(realigns);
    CALL(relays);
    CALL(dispatches);
    CALL(hides);
}

/* Its variable array gives it a frame pointer, which a careless reader would take for theirs. */
FRAME static void outer(int size)
{
    volatile char room[size];
    room[0] = 0;
    make_decoy();
    middle();
    sink += room[0];
}

FRAME static void work(void)
{
    SPIN(MILLISECONDS);
}

FRAME static void fiber(void)
{
    work();
    _exit(0);
}

static void run_fiber(const char *name, Starter *start)
{
    if (fork()) {
        wait(NULL);
        return;
    }
    prctl(PR_SET_NAME, name);
    char *stack = malloc(STACK_SIZE);
    for (int i = 0; i < STACK_SIZE; i++)
        stack[i] = 1;
    if (start)
        start(fiber, stack + STACK_SIZE - 64);
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){stack, 0, STACK_SIZE};
    makecontext(&context, fiber, 0);
    setcontext(&context);
}

int main(int count, char **words)
{
    (void)words;
    outer(count);
    run_fiber("makecontext", NULL);
    run_fiber("by-jump", start_by_jump);
    run_fiber("by-call", start_by_call);
    return 0;
}
