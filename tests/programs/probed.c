/* Functions, lines and variables for probes. Each function is called a known number of times. */
#include "spin.h"

#include <stdlib.h>
#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>
#include <sys/wait.h>
#include <unistd.h>

struct item {
    int id;
    char label[8];
    const char *owner;
    unsigned low : 3, high : 7;
    union {
        short grid[2][3];
        long wide;
    };
    struct item *next;
};

struct pair {
    long first, second;
};

int calls = 1000;
static char motto[] = "festina lente";
__attribute__((section(".probes"))) volatile unsigned short shop_sale_semaphore;

FRAME static long weigh(struct item *item, int bonus, const char *note)
{
    long total = item->id + bonus;
    for (int i = 0; i < bonus; i++)
        sink += total + note[0]; /* line: loop */
    calls++;
    return total + motto[0]; /* line: done */
}

FRAME static long add(struct pair pair, int c, int d, int e, int f, int on_stack)
{
    return pair.first + pair.second + c + d + e + f + on_stack;
}

INLINED void tick(long amount)
{
    sink += amount; /* line: tick */
}

FRAME static void tick_thrice(long amount)
{
    tick(amount);
    sink++;
    tick(amount);
    sink++;
    tick(amount);
}

FRAME static void sell(int count, const char *name)
{
    if (shop_sale_semaphore)
        STAP_PROBE3(shop, sale, count, name, -5);
}

/* With an argument, a child does the same. */
int main(int count, char **words)
{
    struct item last = {-7, "tail", "bob"};
    struct item first = {41, "head", "alice", 5, 99, {{{1, 2, 3}, {4, 5, -6}}}, &last};
    const pid_t child = count > 1 && words[1] ? fork() : 0;
    for (int i = 0; i < 3; i++)
        sink += weigh(&first, i + 1, "fragile");
    sink += add((struct pair){10, 20}, 3, 4, 5, 6, 77);
    tick_thrice(8);
    tick_thrice(9);
    sell(12, "pears");
    void *volatile block = malloc(4242);
    free(block);
    motto[0] = (char)(motto[0] + count / 9);
    int status = 0;
    return child < 0 || (child && waitpid(child, &status, 0) < 0) || status;
}
