/* For arm64: `more` runs 30 million instructions, and `fewer` 10 million, ROUNDS times. */

#ifndef ROUNDS
#define ROUNDS 1
#endif

#define EXECUTE(instructions)                 \
    unsigned long loops = (instructions) / 2; \
    __asm__ volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(loops) : : "cc")

__attribute__((noinline)) static void more(void)
{
    EXECUTE(30000000);
}

__attribute__((noinline)) static void fewer(void)
{
    EXECUTE(10000000);
}

int main(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        more();
        fewer();
    }
    return 0;
}
