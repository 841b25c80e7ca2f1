/*
 * Has the kernel allocate 100 messages of 1000 bytes, and free 70; and 12 pages for a pipe on
 * descriptor 3, which outlives it. The messages do too, so it should have its own IPC namespace.
 */
#include <sys/msg.h>
#include <unistd.h>

int main(void)
{
    static struct {
        long type;
        char text[1000];
    } message = {1};
    static char page[4096];
    int failures = 0;
    for (int i = 0; i < 10; i++) {
        const int queue = msgget(IPC_PRIVATE, 0600);
        for (int sent = 0; sent < 10; sent++)
            failures += msgsnd(queue, &message, sizeof message.text, 0) != 0;
        for (int taken = 0; taken < 7; taken++)
            failures += msgrcv(queue, &message, sizeof message.text, 0, 0) < 0;
    }
    for (int i = 0; i < 12; i++)
        failures += write(3, page, sizeof page) < 0;
    return failures;
}
