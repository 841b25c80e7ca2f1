/* Single-steps a child through many small functions. Before each instruction it writes out the
 * registers, in the order of perf.data, and the stack. */
#include "spin.h"

#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STEPS = 1500, STACK_SIZE = 1024 };

FRAME static unsigned long tiny(unsigned long x)
{
    return x * 3 + sink;
}

FRAME static unsigned long roomy(unsigned long x)
{
    volatile unsigned long room[6];
    for (unsigned i = 0; i < 3; i++)
        room[i] = x + i;
    return room[1] + tiny(room[2]);
}

FRAME static unsigned long saver(unsigned long x)
{
    const unsigned long a = tiny(x), b = roomy(a), c = tiny(b);
    return a * b + c * x;
}

FRAME static void top(void)
{
    for (unsigned long i = 0;; i++)
        sink += saver(i) + roomy(i);
}

int main(void)
{
    const pid_t child = fork();
    if (!child) {
        ptrace(PTRACE_TRACEME, 0, 0, 0);
        raise(SIGSTOP);
        top();
    }
    for (int step = 0; step < STEPS && waitpid(child, NULL, 0) == child; step++) {
        struct user_regs_struct r;
        static char stack[STACK_SIZE];
        ptrace(PTRACE_GETREGS, child, 0, &r);
        process_vm_readv(child, &(struct iovec){stack, sizeof stack}, 1,
                         &(struct iovec){(void *)r.rsp, sizeof stack}, 1, 0);
        const unsigned long long registers[] = {r.rax, r.rbx, r.rcx, r.rdx, r.rsi,
                                                r.rdi, r.rbp, r.rsp, r.rip};
        fwrite(registers, sizeof registers, 1, stdout);
        fwrite(stack, sizeof stack, 1, stdout);
        ptrace(PTRACE_SINGLESTEP, child, 0, 0);
    }
    return kill(child, SIGKILL);
}
