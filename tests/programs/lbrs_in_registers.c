/*
 * Acts as a processor with two LBRs, in the calls first, second, third, fourth. It spins by turns
 * in third, and in fourth, where the call from first has been overwritten. mock_branch_stacks.c
 * reads r8 as the index of the newest call, r9 and r10 as that call, and r12 and r13 as the other.
 */
#define FUNCTION(name, body) \
    ".type " name ", @function\n" name ":\n" body ".size " name ", . - " name "\n"

#define SPIN_IN(name, index, caller, outer, next)                              \
    FUNCTION(name, "mov $-1, %r8\n"                                            \
                   "lea " caller "+1(%rip), %r9; lea " name "(%rip), %r10\n"   \
                   "lea " outer "+1(%rip), %r12; lea " caller "(%rip), %r13\n" \
                   "mov $" index ", %r8; mov $3000000, %ecx\n"                 \
                   "1: dec %ecx; jnz 1b; jmp " next "\n")

__asm__(".text\n" FUNCTION("first", "nop; nop; nop\n"));
__asm__(FUNCTION("second", "nop; nop; nop\n"));
__asm__(SPIN_IN("third", "0", "second", "first", "fourth"));
__asm__(SPIN_IN("fourth", "1", "third", "second", "third"));

int main(void)
{
    __asm__("xor %r11d, %r11d; xor %r14d, %r14d; jmp third");
}
