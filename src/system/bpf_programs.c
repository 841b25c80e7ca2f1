#include "system/bpf_programs.h"

#include "base/file/file.h"
#include "system/btf.h"
#include "system/kallsyms.h"

#include <errno.h>
#include <linux/bpf.h>
#include <sys/syscall.h>

enum { MOST_FUNCTIONS = 256 }; /* the verifier's limit */

static int bpf_call(enum bpf_cmd command, union bpf_attr *attr)
{
    return (int)syscall(SYS_bpf, command, attr, sizeof *attr);
}

/* The kernel refuses an attr with anything but zeros after the members that it uses. */
static int open_by_id(enum bpf_cmd command, u32 id)
{
    union bpf_attr attr;
    memset(&attr, 0, sizeof attr);
    attr.start_id = id;
    return bpf_call(command, &attr);
}

static bool read_info(int fd, void *info, u32 size)
{
    union bpf_attr attr;
    memset(&attr, 0, sizeof attr);
    attr.info.bpf_fd = (u32)fd;
    attr.info.info_len = size;
    attr.info.info = (uintptr_t)info;
    return fd >= 0 && bpf_call(BPF_OBJ_GET_INFO_BY_FD, &attr) == 0;
}

GArray *bpf_program_ids(void)
{
    g_autoptr(GArray) ids = ARRAY_OF(int);
    union bpf_attr attr;
    memset(&attr, 0, sizeof attr);
    for (; bpf_call(BPF_PROG_GET_NEXT_ID, &attr) == 0; attr.start_id = attr.next_id)
        g_array_append_val(ids, attr.next_id);
    return errno == ENOENT ? g_steal_pointer(&ids) : NULL;
}

static GBytes *read_btf(u32 id)
{
    auto_fd fd = id ? open_by_id(BPF_BTF_GET_FD_BY_ID, id) : -1;
    struct bpf_btf_info info = {0};
    if (!read_info(fd, &info, sizeof info))
        return NULL;
    const u32 size = info.btf_size;
    g_autofree void *data = g_malloc0(size);
    info = (struct bpf_btf_info){.btf = (uintptr_t)data, .btf_size = size};
    return read_info(fd, &info, sizeof info) ? g_bytes_new_take(g_steal_pointer(&data), size)
                                             : NULL;
}

/* NULL if it cannot be read. */
static const char *btf_type_name(Bytes btf, u32 id)
{
    BtfReader reader = btf_reader(btf);
    for (BtfType type; id && btf_next_type(&reader, &type); id--)
        if (id == 1)
            return btf_name(&reader, type.name);
    return NULL;
}

static char *symbol_name(const u8 *tag, const char *function)
{
    GString *name = g_string_new(BPF_PROGRAM_PREFIX);
    for (size_t i = 0; i < BPF_TAG_SIZE; i++)
        g_string_append_printf(name, "%02x", tag[i]);
    if (*function)
        g_string_append_printf(name, "_%s", function);
    return g_string_free(name, false);
}

static bool is_called_by_trampoline(u32 type)
{
    return type == BPF_PROG_TYPE_TRACING || type == BPF_PROG_TYPE_LSM ||
           type == BPF_PROG_TYPE_STRUCT_OPS || type == BPF_PROG_TYPE_XDP ||
           type == BPF_PROG_TYPE_KPROBE;
}

static void function_clear(void *function)
{
    g_free(((BpfFunction *)function)->name);
}

GArray *bpf_program_functions(int id, bool *has_trampoline)
{
    GArray *functions = ARRAY_OF(BpfFunction);
    g_array_set_clear_func(functions, function_clear);
    u64 starts[MOST_FUNCTIONS] = {0};
    u32 sizes[MOST_FUNCTIONS] = {0};
    u8 tags[MOST_FUNCTIONS][BPF_TAG_SIZE] = {0};
    struct bpf_func_info described[MOST_FUNCTIONS] = {0};
    struct bpf_prog_info info;
    memset(&info, 0, sizeof info);
    info.nr_jited_ksyms = info.nr_jited_func_lens = info.nr_prog_tags = info.nr_func_info =
        MOST_FUNCTIONS;
    info.jited_ksyms = (uintptr_t)starts;
    info.jited_func_lens = (uintptr_t)sizes;
    info.prog_tags = (uintptr_t)tags;
    info.func_info = (uintptr_t)described;
    info.func_info_rec_size = sizeof *described;
    auto_fd fd = open_by_id(BPF_PROG_GET_FD_BY_ID, (u32)id);
    if (!read_info(fd, &info, sizeof info))
        return functions;
    *has_trampoline |= is_called_by_trampoline(info.type);
    /* A program's own name is cut to 15 characters, so take its functions' names from BTF. */
    g_autoptr(GBytes) btf = read_btf(info.btf_id);
    g_autofree char *own_name = g_strndup(info.name, sizeof info.name);
    /* kallsyms gives the first function the tag of the whole program. */
    for (size_t i = 0; i < MOST_FUNCTIONS && starts[i] && sizes[i]; i++) {
        const char *name = btf_type_name(bytes_view(btf), described[i].type_id) ?: own_name;
        ARRAY_ADD(BpfFunction, functions, .start = starts[i], .size = sizes[i],
                  .name = symbol_name(i ? tags[i] : info.tag, name));
    }
    return functions;
}
