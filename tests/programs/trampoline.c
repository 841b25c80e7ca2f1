/* Calls through code of its own making that has no frame record, as Python does with -X perf. */
#include "spin.h"

#include <string.h>
#include <sys/mman.h>

typedef void Callee(void);

FRAME static void work(void)
{
    SPIN(300);
}

int main(void)
{
    /* sub $8,%rsp; call *%rdi; add $8,%rsp; ret */
    static const char code[] = "\x48\x83\xec\x08\xff\xd7\x48\x83\xc4\x08\xc3";
    void *page = mmap(NULL, sizeof code, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ((void (*)(Callee *))memcpy(page, code, sizeof code))(work);
    return 0;
}
