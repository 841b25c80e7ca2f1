/*
 * Puts BPF programs in the way of getppid. Each has a function NAME, which calls NAME_inner, a
 * loop. usage: bpf spin MS                   only calls getppid bpf own MS NAME...            loads
 * each in turn, spins, and unloads it bpf attach NAME [FUNCTION]    leaves a child to hold it, and
 * prints its id. FUNCTION is a kernel function's BTF id, to be hooked by a trampoline
 */
#include <linux/bpf.h>
#include <linux/btf.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { NAME_SIZE = 64, OUTER_TYPE = 3, INNER_TYPE, INNER_START = 3, ROUNDS = 300 };

static union bpf_attr attr;

static int bpf(enum bpf_cmd command)
{
    const int fd = (int)syscall(SYS_bpf, command, &attr, sizeof attr);
    if (fd < 0) {
        perror("bpf");
        exit(1);
    }
    memset(&attr, 0, sizeof attr);
    return fd;
}

static int load_btf(const char *name)
{
    struct {
        struct btf_header header;
        uint32_t types[13];
        char none[4], integer[4], outer[NAME_SIZE], inner[NAME_SIZE];
    } btf = {
        {BTF_MAGIC, BTF_VERSION, 0, sizeof btf.header, 0, sizeof btf.types, sizeof btf.types,
         8 + 2 * NAME_SIZE},
        {4, BTF_KIND_INT << 24, 4, 32, 0, BTF_KIND_FUNC_PROTO << 24, 1, 8, BTF_KIND_FUNC << 24, 2,
         8 + NAME_SIZE, BTF_KIND_FUNC << 24, 2},
        .integer = "int",
    };
    snprintf(btf.outer, NAME_SIZE, "%s", name);
    snprintf(btf.inner, NAME_SIZE, "%s_inner", name);
    attr.btf = (uintptr_t)&btf;
    attr.btf_size = sizeof btf;
    return bpf(BPF_BTF_LOAD);
}

/* Closing what this returns unloads the program. */
static int attach(const char *name, int function)
{
    const struct bpf_insn code[] = {
        {BPF_JMP | BPF_CALL, .src_reg = BPF_PSEUDO_CALL, .imm = INNER_START - 1},
        {BPF_ALU64 | BPF_MOV | BPF_K},
        {BPF_JMP | BPF_EXIT},
        {BPF_ALU64 | BPF_MOV | BPF_K},
        {BPF_ALU64 | BPF_ADD | BPF_K, .imm = 1},
        {BPF_JMP | BPF_JLT | BPF_K, .off = -2, .imm = function ? 1 : ROUNDS},
        {BPF_JMP | BPF_EXIT},
    };
    const struct bpf_func_info functions[] = {{0, OUTER_TYPE}, {INNER_START, INNER_TYPE}};
    const int btf = load_btf(name);
    attr.prog_type = function ? BPF_PROG_TYPE_TRACING : BPF_PROG_TYPE_RAW_TRACEPOINT;
    attr.expected_attach_type = function ? BPF_TRACE_FENTRY : 0;
    attr.attach_btf_id = function;
    attr.insns = (uintptr_t)code;
    attr.insn_cnt = sizeof code / sizeof *code;
    attr.license = (uintptr_t) "Dual BSD/GPL";
    attr.prog_btf_fd = btf;
    attr.func_info = (uintptr_t)functions;
    attr.func_info_cnt = 2;
    attr.func_info_rec_size = sizeof *functions;
    const int program = bpf(BPF_PROG_LOAD);
    attr.raw_tracepoint.name = function ? 0 : (uintptr_t) "sys_enter";
    attr.raw_tracepoint.prog_fd = program;
    const int link = bpf(BPF_RAW_TRACEPOINT_OPEN);
    close(program);
    close(btf);
    return link;
}

static void spin(int milliseconds)
{
    for (const clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;)
        for (int i = 0; i < 1000; i++)
            getppid();
}

int main(int count, char **words)
{
    if (strcmp(words[1], "spin") == 0)
        spin(atoi(words[2]));
    for (int i = 3; strcmp(words[1], "own") == 0 && i < count; i++) {
        const int link = attach(words[i], 0);
        spin(atoi(words[2]));
        close(link);
        sleep(1); /* for the kernel to free its place */
    }
    if (strcmp(words[1], "attach") == 0) {
        attach(words[2], count > 3 ? atoi(words[3]) : 0);
        const pid_t holder = fork();
        if (!holder) {
            close(STDOUT_FILENO);
            pause();
        }
        printf("%d\n", holder);
    }
    return 0;
}
