/*
 * usage: tiny_vm MILLISECONDS
 * A KVM guest in real mode. It writes 300 times to port 0x10 and reads 200 times from 0x20; writes
 * 50 times to the device at 0x8000 and reads 40 times from 0x8010; then spins at 0x1100 so long.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/time.h>

enum { START = 0x1000, SPINNING = 0x100, SIZE = 0x1000 };

static const unsigned char code[] = {
    0xb9, 0x2c, 0x01, 0xe6, 0x10, 0xe2, 0xfc,       /* mov cx, 300; out 0x10, al; loop */
    0xb9, 0xc8, 0x00, 0xe4, 0x20, 0xe2, 0xfc,       /* mov cx, 200; in al, 0x20; loop */
    0xb9, 0x32, 0x00, 0xa2, 0x00, 0x80, 0xe2, 0xfb, /* mov cx, 50; mov [0x8000], al; loop */
    0xb9, 0x28, 0x00, 0xa0, 0x10, 0x80, 0xe2, 0xfb, /* mov cx, 40; mov al, [0x8010]; loop */
    0xf4,                                           /* hlt */
    0xe9, 0xde, 0x00,                               /* jmp 0x1100 */
};

static void finish(int signal)
{
    _Exit(signal != SIGALRM);
}

int main(int count, char **words)
{
    const int kvm = open("/dev/kvm", O_RDWR), vm = ioctl(kvm, KVM_CREATE_VM, 0);
    unsigned char *memory =
        mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    memcpy(memory, code, sizeof code);
    memory[SPINNING] = 0xeb; /* jmp . */
    memory[SPINNING + 1] = 0xfe;
    ioctl(vm, KVM_SET_USER_MEMORY_REGION,
          &(struct kvm_userspace_memory_region){
              .guest_phys_addr = START, SIZE, (unsigned long)memory});
    const int cpu = ioctl(vm, KVM_CREATE_VCPU, 0);
    const struct kvm_run *run = mmap(NULL, ioctl(kvm, KVM_GET_VCPU_MMAP_SIZE, 0),
                                     PROT_READ | PROT_WRITE, MAP_SHARED, cpu, 0);
    struct kvm_sregs segments;
    if (count != 2 || ioctl(cpu, KVM_GET_SREGS, &segments) != 0)
        return 77;
    segments.cs.base = segments.cs.selector = 0;
    ioctl(cpu, KVM_SET_SREGS, &segments);
    ioctl(cpu, KVM_SET_REGS, &(struct kvm_regs){.rip = START, .rflags = 2});
    do {
        if (ioctl(cpu, KVM_RUN, 0) != 0 && errno != EINTR)
            return 1;
    } while (run->exit_reason == KVM_EXIT_IO || run->exit_reason == KVM_EXIT_MMIO ||
             run->exit_reason == KVM_EXIT_INTR);
    const long spinning = atol(words[1]);
    if (run->exit_reason != KVM_EXIT_HLT || !spinning)
        return run->exit_reason != KVM_EXIT_HLT;
    signal(SIGALRM, finish);
    setitimer(ITIMER_REAL,
              &(struct itimerval){.it_value = {spinning / 1000, spinning % 1000 * 1000}}, NULL);
    while (ioctl(cpu, KVM_RUN, 0) == 0 || errno == EINTR)
        continue;
    return 1;
}
