#include "record/kcore_copy.h"

#include "base/file/file.h"
#include "base/file/output_file.h"
#include "perfdata/io/input_file.h"
#include "perfdata/pack.h"
#include "symbols/kernel/kernel_memory.h"
#include "system/kallsyms.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>

/* kallsyms gives no sizes, so this much is copied after the last function of a run. */
enum { LONGEST_FUNCTION = 64 << 10 };

typedef struct {
    u64 start, end;
} CodeRun;

static int compare_starts(const void *a, const void *b)
{
    return COMPARE(((const CodeRun *)a)->start, ((const CodeRun *)b)->start);
}

static GArray *merged(GArray *runs)
{
    g_array_sort(runs, compare_starts);
    guint count = 0;
    FOR_EACH(CodeRun, run, runs) {
        CodeRun *last = count ? &g_array_index(runs, CodeRun, count - 1) : NULL;
        if (last && run->start <= last->end)
            last->end = MAX(last->end, run->end);
        else
            g_array_index(runs, CodeRun, count++) = *run;
    }
    return g_array_set_size(runs, count);
}

/* The kernel's text is one run, whatever its gaps. Modules, BPF programs and trampolines are
 * wherever their symbols are. The code that ran only during the boot is gone. */
static GArray *find_code(Bytes kallsyms)
{
    const u64 page = (u64)getpagesize();
    GArray *runs = ARRAY_OF(CodeRun);
    CodeRun text = {0};
    KallsymsLine line;
    for (Cursor rest = cursor_over(kallsyms, false); kallsyms_next(&rest, &line);) {
        const u64 start = line.address & -page;
        if (!line.address || !strchr("tTwW", line.type))
            continue;
        if (line.module.size)
            ARRAY_ADD(CodeRun, runs, .start = start,
                      .end = start + MIN(LONGEST_FUNCTION + page, -page - start));
        else if (bytes_equal_string(line.name, KERNEL_ANCHOR))
            text.start = start;
        else if (bytes_equal_string(line.name, "_etext"))
            text.end = start + page;
    }
    if (!text.start || text.end <= text.start)
        return g_array_set_size(runs, 0);
    return merged(g_array_append_val(runs, text));
}

/* Offsets are from the start of `code`. A run may span several of /proc/kcore's segments. */
static void read_run(const char *kcore, CodeRun run, GArray *segments, GByteArray *code,
                     GElf_Ehdr *header)
{
    while (run.start < run.end) {
        g_autoptr(GBytes) read = kernel_memory_read(kcore, run.start, run.end - run.start, header);
        const Bytes bytes = bytes_view(read);
        if (!bytes.size)
            return;
        ARRAY_ADD(ElfW(Phdr), segments, .p_type = PT_LOAD, .p_flags = PF_R | PF_W | PF_X,
                  .p_offset = code->len, .p_vaddr = (ElfW(Addr))run.start, .p_filesz = bytes.size,
                  .p_memsz = bytes.size, .p_align = (size_t)getpagesize());
        pack_bytes(code, bytes.data, bytes.size);
        run.start += bytes.size;
    }
}

static GBytes *pack_core(const GElf_Ehdr *like, GArray *segments, GByteArray *code)
{
    ElfW(Ehdr) header = {.e_type = ET_CORE,
                         .e_machine = like->e_machine,
                         .e_version = EV_CURRENT,
                         .e_phoff = sizeof header,
                         .e_flags = like->e_flags,
                         .e_ehsize = sizeof header,
                         .e_phentsize = sizeof(ElfW(Phdr)),
                         .e_phnum = (u16)segments->len};
    memcpy(header.e_ident, like->e_ident, EI_NIDENT);
    const size_t table_size = segments->len * sizeof(ElfW(Phdr)), used = sizeof header + table_size,
                 padding = -used % (size_t)getpagesize();
    FOR_EACH(ElfW(Phdr), segment, segments)
        segment->p_offset += used + padding;
    GByteArray *core = g_byte_array_new();
    pack_bytes(core, &header, sizeof header);
    pack_bytes(core, segments->data, table_size);
    pack_zeros(core, padding);
    pack_bytes(core, code->data, code->len);
    return g_byte_array_free_to_bytes(core);
}

static GBytes *read_core(const char *kcore, Bytes kallsyms, GError **error)
{
    g_autoptr(GArray) runs = find_code(kallsyms);
    if (!runs->len)
        return fail_null(error, ERROR_PERMISSION,
                         "--kcore needs the kernel's addresses, which " HOST_KALLSYMS
                         " hides (run perch with sudo, or lower kernel.kptr_restrict)");
    g_autoptr(GArray) segments = ARRAY_OF(ElfW(Phdr));
    g_autoptr(GByteArray) code = g_byte_array_new();
    GElf_Ehdr header = {0};
    FOR_EACH(CodeRun, run, runs)
        if (segments->len < PN_XNUM / 2)
            read_run(kcore, *run, segments, code, &header);
    if (!segments->len || header.e_ident[EI_CLASS] != (sizeof(long) == 8 ? ELFCLASS64 : ELFCLASS32))
        return fail_null(error, ERROR_UNSUPPORTED,
                         "cannot read the kernel's code in %s (use --vmlinux in place of --kcore)",
                         kcore);
    return pack_core(&header, segments, code);
}

static bool check_readable(const char *kcore, GError **error)
{
    auto_fd memory = open(kcore, O_RDONLY | O_CLOEXEC);
    const int cause = errno;
    return memory >= 0 ||
           fail(error, error_kind(cause), "--kcore cannot open %s: %s (%s)", kcore,
                g_strerror(cause),
                cause == ENOENT ? "it needs CONFIG_PROC_KCORE; use --vmlinux instead"
                                : "it needs root, and a kernel that is not locked down");
}

static bool write_file(const char *folder, const char *name, GBytes *content, GError **error)
{
    static const OutputKind copy = {0};
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return output_file_write(path, &copy, 0, bytes_view(content), error);
}

bool kcore_copy_write_from(const char *kcore, const char *own, GError **error)
{
    if (!check_readable(kcore, error))
        return false;
    g_autofree char *beside = g_path_get_dirname(kcore);
    auto_fd source = open(beside, O_PATH | O_CLOEXEC);
    g_autoptr(GBytes) modules = file_read_at(source, "modules");
    g_autoptr(GBytes) kallsyms = file_read_at(source, "kallsyms");
    g_autoptr(GBytes) core = read_core(kcore, bytes_view(kallsyms), error);
    if (!core)
        return false;
    if (mkdir(own, S_IRWXU) != 0)
        return fail(error, error_kind(errno), "cannot create %s: %s", own, g_strerror(errno));
    return write_file(own, "kcore", core, error) && write_file(own, "kallsyms", kallsyms, error) &&
           (!modules || write_file(own, "modules", modules, error));
}

bool kcore_copy_write(const char *folder, GError **error)
{
    g_autofree char *own = g_build_filename(folder, KCORE_FOLDER, NULL);
    return kcore_copy_write_from(KERNEL_MEMORY, own, error);
}
