/* Single-steps a program from its first instruction to its last.
 * usage: step_through STEPS MAPS PROGRAM [ARGUMENT...]
 * STEPS gets a Step for each instruction, and MAPS the program's mappings at its exit. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    uint64_t ip, sp;
    uint8_t code[15];
    uint8_t is_interrupted; /* a signal came first, so the instruction did not run */
} Step;

static void copy_maps(pid_t child, const char *to)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/maps", child);
    FILE *in = fopen(path, "r"), *out = fopen(to, "w");
    for (int c; (c = getc(in)) != EOF;)
        putc(c, out);
    fclose(in);
    fclose(out);
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    /* The two take turns, which is far faster on one CPU. */
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    const pid_t child = fork();
    if (!child) {
        ptrace(PTRACE_TRACEME, 0, 0, 0);
        execv(argv[3], argv + 3);
        _exit(127);
    }
    int status;
    waitpid(child, &status, 0);
    ptrace(PTRACE_SETOPTIONS, child, 0, PTRACE_O_TRACEEXIT | PTRACE_O_EXITKILL);
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/mem", child);
    const int memory = open(path, O_RDONLY);
    FILE *steps = fopen(argv[1], "w");
    for (long signal = 0; WIFSTOPPED(status) && status >> 16 != PTRACE_EVENT_EXIT;) {
        struct user_regs_struct registers;
        ptrace(PTRACE_GETREGS, child, 0, &registers);
        Step step = {.ip = registers.rip, .sp = registers.rsp};
        if (pread(memory, step.code, sizeof step.code, (off_t)step.ip) <= 0)
            return 1;
        step.is_interrupted = signal != 0;
        ptrace(PTRACE_SINGLESTEP, child, 0, signal);
        waitpid(child, &status, 0);
        signal = WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status);
        /* A stop for a signal comes before the instruction, which is then stepped again. */
        if (!signal)
            fwrite(&step, sizeof step, 1, steps);
    }
    copy_maps(child, argv[2]);
    return fclose(steps) != 0;
}
