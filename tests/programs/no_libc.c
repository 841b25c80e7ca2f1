/* Stands in for the C library under chain.c, so that a binary holds only the project's code. After
 * main, it makes system calls whose arguments and results are known. */
#include <fcntl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define FUNCTION(name, code)                                                                     \
    __asm__(".text; .globl " name "; .type " name ", %function; " name ": .cfi_startproc\n" code \
            "\n.cfi_endproc; .size " name ", . - " name)

/* `system_call` has the number last, so the arguments are already in place. */
#if defined(__s390x__)
FUNCTION("_start", ".cfi_undefined 14; aghi %r15, -160; brasl %r14, start; nopr");
FUNCTION("system_call", "lgr %r1, %r5; svc 0; br %r14");
#elif defined(__powerpc64__)
FUNCTION("_start", ".cfi_undefined 65; lis 2, .TOC.@ha; addi 2, 2, .TOC.@l; li 0, 0\n"
                   "stdu 0, -32(1); bl start; nop");
FUNCTION("system_call", "mr 0, 6; sc; bnslr; neg 3, 3; blr");
#elif defined(__arm__)
FUNCTION("_start", ".fnstart; .cantunwind; mov lr, #0; bl start; nop; .fnend");
FUNCTION("system_call", ".fnstart; mov ip, r7; mov r7, r3; svc 0; mov r7, ip; bx lr; .fnend");
/* .ARM.exidx names these, but only exceptions would call them. */
const char __aeabi_unwind_cpp_pr0, __aeabi_unwind_cpp_pr1;
#elif defined(__riscv)
FUNCTION("_start", ".cfi_undefined ra; .option push; .option norelax\n"
                   "lla gp, __global_pointer$; .option pop; call start; nop");
FUNCTION("system_call", "mv a7, a3; ecall; ret");
#endif

long system_call(long first, long second, long third, long number);
int main(void);

int clock_gettime(clockid_t clock, struct timespec *now)
{
    return (int)system_call(clock, (long)now, 0, SYS_clock_gettime);
}

__attribute__((noipa)) static void nap(void)
{
    system_call((long)&(struct timespec){.tv_nsec = 200000000}, 0, 0, SYS_nanosleep);
}

void start(void)
{
    const int status = main();
    nap();
    system_call(77, -2, SEEK_END, SYS_lseek);
    system_call(AT_FDCWD, (long)"/nowhere", O_RDONLY | O_DIRECTORY, SYS_openat);
    system_call(status, 0, 0, SYS_exit_group);
}
