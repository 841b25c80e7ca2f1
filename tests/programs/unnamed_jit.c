/* Spends its time in code of its own making, and names none of it. */
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void finish(int number)
{
    (void)number;
    _exit(0);
}

int main(void)
{
#ifdef __x86_64__
    static const unsigned char forever[] = {0xeb, 0xfe};
#else
    static const unsigned char forever[] = {0, 0, 0, 0x14};
#endif
    void *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, forever, sizeof forever);
    signal(SIGALRM, finish);
    ualarm(200000, 0);
    ((void (*)(void))code)();
}
